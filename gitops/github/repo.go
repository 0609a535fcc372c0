package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const publicHost = "github.com"

// Repo names a repository on GitHub or on a GitHub Enterprise host.
type Repo struct {
	// Site is the scheme and host, as in "https://github.com".
	Site  string
	Owner string
	Name  string
}

// String returns "owner/name".
func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Is reports whether both name one repository. GitHub ignores case.
func (r Repo) Is(other Repo) bool {
	return r.Site == other.Site && strings.EqualFold(r.String(), other.String())
}

func (r Repo) host() string {
	_, host, _ := strings.Cut(r.Site, "://")
	return host
}

var (
	scpAddress = regexp.MustCompile(`^(?:[^@/]+@)?([\w.-]+):/?([^/].*)$`)
	remotePath = regexp.MustCompile(`^/(\w[\w.-]*)/([\w.-]+?)(?:\.git)?/*$`)
	itemPath   = regexp.MustCompile(`^/(\w[\w.-]*)/([\w.-]+)/(pull|issues)/([^/]+)(?:/.*)?$`)
)

// ParseRemote reads the URL of a git remote, in https, ssh or scp form. An ssh
// host is looked up in the user's ssh configuration, as it may be an alias.
// Plain http is refused unless the host is loopback.
func ParseRemote(ctx context.Context, remote string) (Repo, error) {
	address, err := url.Parse(scpAddress.ReplaceAllString(strings.TrimSpace(remote), "ssh://$1/$2"))
	if err != nil {
		// The address is not quoted, as it may hold a password.
		return Repo{}, errors.New("the remote's address is not a URL: correct it with `git remote set-url`")
	}
	address.User = nil
	path := remotePath.FindStringSubmatch(address.Path)
	if path == nil || address.Host == "" || strings.Trim(path[2], ".") == "" {
		return Repo{}, fmt.Errorf("the remote %s is not a repository on GitHub: use one such as https://github.com/owner/name.git", address)
	}
	switch address.Scheme {
	case "ssh", "git+ssh":
		address = &url.URL{Scheme: "https", Host: sshHost(ctx, address.Hostname())}
	case "git":
		address = &url.URL{Scheme: "https", Host: address.Hostname()}
	}
	site, err := siteOf(address)
	if err != nil {
		return Repo{}, err
	}
	return Repo{Site: site, Owner: path[1], Name: path[2]}, nil
}

// sshHost returns the host that ssh would connect to. It connects to nothing.
func sshHost(ctx context.Context, alias string) string {
	if strings.EqualFold(alias, publicHost) {
		return alias
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	settings, _ := exec.CommandContext(ctx, "ssh", "-G", "--", alias).Output()
	for line := range strings.Lines(string(settings)) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(host)
		}
	}
	return alias
}

// siteOf returns the canonical form of an address's scheme and host.
func siteOf(address *url.URL) (string, error) {
	host := strings.ToLower(address.Host)
	switch {
	case address.Scheme == "http" && isLoopback(address):
		return "http://" + host, nil
	case address.Scheme != "https":
		return "", fmt.Errorf("%s://%s is not safe for sending a token: use an https address", address.Scheme, host)
	}
	host = strings.TrimSuffix(host, ":443")
	if host == "www."+publicHost || host == "ssh."+publicHost {
		host = publicHost
	}
	return "https://" + host, nil
}

func isLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}

// ParsePull reads "12", "#12" or the URL of a pull request. A bare number is
// in home; a URL may name another repository.
func ParsePull(arg string, home Repo) (Repo, int, error) {
	return parseItem(arg, home, "pull", "a pull request")
}

// ParseIssue is ParsePull for an issue.
func ParseIssue(arg string, home Repo) (Repo, int, error) {
	return parseItem(arg, home, "issues", "an issue")
}

func parseItem(arg string, home Repo, segment, noun string) (Repo, int, error) {
	arg = strings.TrimSpace(arg)
	repo, digits := home, strings.TrimPrefix(arg, "#")
	if address, err := url.Parse(arg); err == nil && address.Host != "" {
		if path := itemPath.FindStringSubmatch(address.Path); path != nil && path[3] == segment {
			site, err := siteOf(address)
			if err != nil {
				return Repo{}, 0, err
			}
			repo, digits = Repo{Site: site, Owner: path[1], Name: path[2]}, path[4]
		}
	}
	number, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || number == 0 {
		return Repo{}, 0, fmt.Errorf("%.100q is not %s: give its number, or a URL such as %s/owner/name/%s/12",
			arg, noun, cmp.Or(home.Site, "https://"+publicHost), segment)
	}
	return repo, int(number), nil
}

// apiAddress returns the root of the repository's REST API, with its last slash.
func apiAddress(repo Repo) (*url.URL, error) {
	root := repo.Site + "/api/v3"
	if host := repo.host(); host == publicHost || isTenant(host) {
		root = "https://api." + host
	}
	if repo.host() == cmp.Or(hostIn("GITHUB_SERVER_URL"), publicHost) {
		root = cmp.Or(os.Getenv("GITHUB_API_URL"), root)
	}
	address, err := url.Parse(strings.TrimSuffix(root, "/") + "/")
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("%q is not the address of GitHub's API: check the remote and GITHUB_API_URL", root)
	}
	_, err = siteOf(address)
	return address, err
}
