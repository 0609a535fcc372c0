package github

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

const pageSize = 100

// list reads every page of a list that is a JSON array.
func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return listIn(ctx, c, path, func(page []T) []T { return page })
}

// listIn reads every page of a list that items finds inside each reply.
func listIn[Page, T any](ctx context.Context, c *Client, path string, items func(Page) []T) ([]T, error) {
	address, err := url.Parse(path)
	if err != nil {
		return nil, err
	}
	query := address.Query()
	query.Set("per_page", strconv.Itoa(pageSize))
	var all []T
	for number := 1; ; number++ {
		query.Set("page", strconv.Itoa(number))
		address.RawQuery = query.Encode()
		var page Page
		response, err := c.call(ctx, http.MethodGet, address.String(), nil, &page)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		// A full page keeps its ETag when the list grows past it, and the Link
		// remembered with it then names no next page.
		if response.NextPage == 0 && len(items(page)) < pageSize {
			return all, nil
		}
	}
}

// optional reads a list that some plans, servers and tokens do not have. It is
// empty for them, and is not asked for again.
func optional[T any](c *Client, name string, read func() ([]T, error)) ([]T, error) {
	if _, ok := c.withheld.Load(name); ok {
		return nil, nil
	}
	items, err := read()
	if refused(err, http.StatusForbidden, http.StatusNotFound) {
		c.withheld.Store(name, true)
		return nil, nil
	}
	return items, err
}
