package render

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
)

const attributesFile = ".gitattributes"

// unfiltered exempts the folder from the project's filters, if it has any. The
// documents are stored as they are, so one that an LFS pattern matches would
// show as modified in every checkout.
func (f *folder) unfiltered(ctx context.Context) {
	rules, err := fs.ReadFile(f.Repo.Files(ctx, f.state.Tip), attributesFile)
	if bytes.Contains(rules, []byte("filter=")) {
		f.add("* !filter !diff !merge\n", attributesFile)
	} else if !errors.Is(err, fs.ErrNotExist) && f.err == nil {
		f.err = err
	}
}
