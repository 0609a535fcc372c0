package secrets

import (
	"regexp"
	"slices"
	"strings"
)

// A private key reaches a log indented, quoted, prefixed, escaped onto one
// line, or cut at either end. So a block is a chain of base64 runs that touches
// a header or a footer, and it ends where the chain does. Taking all that
// follows a header would take a report's findings and verdict with it.

const (
	keyName = "PRIVATE_KEY"
	// fullRun is a length of base64 that no word has.
	fullRun = 40
	// maxGap is the most text that stands between two lines of a key.
	maxGap = 256

	lineBreak = `(?:\r?\n|(?:\\r)?\\n)`
)

var (
	keyPart = regexp.MustCompile(`-----(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:\\n)?[A-Za-z0-9+/]{16,}=*`)
	// keyField is a line that may stand between a header and the base64.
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

func keySpans(text string) []span {
	var spans []span
	for _, block := range keyBlocks(text) {
		// The first lines of two keys of one kind can be the same.
		spans = append(spans, span{block.start, block.end, keyName, block.runs[len(block.runs)/2]})
	}
	return spans
}

// learnKeys makes each line of a key known, even apart from its header.
func (s *Set) learnKeys(name, text string) {
	for _, block := range keyBlocks(text) {
		for _, run := range block.runs {
			if len(run) >= fullRun {
				s.add(name, run)
			}
		}
	}
}

func keyBlocks(text string) []keyBlock {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	blocks := []keyBlock{{footer: true}}
	for _, at := range keyPart.FindAllStringIndex(text, -1) {
		part := strings.TrimPrefix(text[at[0]:at[1]], `\n`)
		start, end := at[1]-len(part), at[1]
		header, footer := strings.HasPrefix(part, "-----BEGIN"), strings.HasPrefix(part, "-----END")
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

// isKeyLine takes a short run only where nothing else shares its line, since
// a name in code looks the same.
func isKeyLine(run, gap string) bool {
	return mixedCase(run) && (len(run) >= fullRun || len(gap) <= maxGap && bareGap.MatchString(gap))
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
