package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A private key reaches a log indented, quoted, prefixed, escaped onto one line, or
// cut at either end. So a block is a chain of base64 runs that touches a header or a
// footer, and it ends where the chain does. Redacting all that follows a header
// would also remove a report's findings and verdict.

const (
	keyName   = "PRIVATE_KEY"
	keyHeader = "-----BEGIN"
	keyFooter = "-----END"
	// fullRun is a length of base64 that no word has.
	fullRun = 40
	// maxGap is the most text that comes between two lines of a key.
	maxGap = 256

	lineBreak = `(?:\r?\n|(?:\\r)?\\n)`
)

var (
	keyPart = regexp.MustCompile(`-----(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:\\n)?[A-Za-z0-9+/]{16,}=*`)
	// keyLine is a whole line of a key, or its padded last one.
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/]{60,}=*|(?m:^[A-Za-z0-9+/]+=+$)`)
	// keyField is a line that may come between a header and the base64.
	keyField = regexp.MustCompile(`(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*`)
	// notInKey is a report's syntax, another block's frame, or prose.
	notInKey = regexp.MustCompile("RESULT_|```|~~~|-----|[-*] +\\**[A-Z][\\w.-]+\\**:|[A-Za-z] [A-Za-z]+ [A-Za-z]+ [A-Za-z]")
	bareGap  = regexp.MustCompile(`^(?:\s|\\[rn])+$`)
	// cutEnd and cutStart are what an excerpt left of a line.
	cutEnd   = regexp.MustCompile(`^(` + lineBreak + `[> \t]*[A-Za-z0-9+/]+=*)(?:[\r\n"…\\]|\.\.\.|$)`)
	cutStart = regexp.MustCompile(`(?:^|[\n…]|\.\.\.)([A-Za-z0-9+/]+` + lineBreak + `)$`)
)

// keyBlock is a chain of the parts of a key.
type keyBlock struct {
	start, end     int
	header, footer bool
	runs           []string
}

func keySpans(text string) []Span {
	var spans []Span
	for _, block := range keyBlocks(text) {
		// The first lines of two keys of one kind can be the same.
		spans = append(spans, Span{block.start, block.end, keyName, block.runs[len(block.runs)/2]})
	}
	return spans
}

// KeyLines returns the lines of base64 of the private keys in a text, which identify
// a key even without its header.
func KeyLines(text string) []string {
	var lines []string
	for _, block := range keyBlocks(text) {
		for _, run := range block.runs {
			if len(run) >= fullRun {
				lines = append(lines, run)
			}
		}
	}
	return lines
}

// hasOpenKey reports whether a text starts with a private key's header, and lacks its footer.
func hasOpenKey(text string) bool {
	return strings.HasPrefix(text, keyHeader) && strings.Contains(text, "PRIVATE KEY") && !strings.Contains(text, keyFooter)
}

func keyBlocks(text string) []keyBlock {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	blocks := []keyBlock{{footer: true}}
	for _, at := range keyPart.FindAllStringIndex(text, -1) {
		part := strings.TrimPrefix(text[at[0]:at[1]], `\n`)
		start, end := at[1]-len(part), at[1]
		header, footer := strings.HasPrefix(part, keyHeader), strings.HasPrefix(part, keyFooter)
		last := blocks[len(blocks)-1]
		gap := text[last.end:start]
		if !header && !footer && !isKeyLine(part, gap) {
			continue
		}
		if header || last.footer || !joins(gap) {
			blocks = append(blocks, keyBlock{start: start, header: header})
		}
		block := &blocks[len(blocks)-1]
		block.end, block.footer = end, footer
		if !header && !footer {
			block.runs = append(block.runs, part)
		}
	}
	blocks = slices.DeleteFunc(blocks, func(b keyBlock) bool { return len(b.runs) == 0 || !b.header && !b.footer })
	for i := range blocks {
		blocks[i].takeCutLine(text)
	}
	return blocks
}

// isKeyLine accepts a short run only where nothing else shares its line, since a
// name in code looks the same.
func isKeyLine(run, gap string) bool {
	return MixedCase(run) && (len(run) >= fullRun || len(gap) <= maxGap && bareGap.MatchString(gap))
}

func joins(gap string) bool {
	return len(gap) <= maxGap && !notInKey.MatchString(keyField.ReplaceAllString(gap, ""))
}

func (b *keyBlock) takeCutLine(text string) {
	if m := cutEnd.FindStringSubmatch(text[b.end:min(len(text), b.end+maxGap)]); m != nil && !b.footer {
		b.end += len(m[1])
	}
	if m := cutStart.FindStringSubmatch(text[max(0, b.start-maxGap):b.start]); m != nil && !b.header {
		b.start -= len(m[1])
	}
}

// MixedCase reports whether a text has capitals and small letters, as random base64 does.
func MixedCase(text string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
}
