package board

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
)

// form shows what a decision is about, and takes it. Nothing is recorded before Enter.
type form struct {
	scroller
	title   string
	choices []hint
	choice  int
	// prompt is empty where no text is taken.
	prompt string
	text   []rune
	caret  int

	// applies reports whether the decision is still to be made.
	applies func(view.Sprint) bool
	submit  func(choice int, text string) recorded
	sent    bool
	refusal string
}

func (m *model) answerForm() *form {
	waits := immutable.Filter(m.sprint.Waits, answerable)
	if len(waits) == 0 {
		m.notify(view.Plain, "Nothing waits for an answer.")
		return nil
	}
	wait := waits[max(slices.IndexFunc(waits, func(wait view.Wait) bool { return wait.Story == m.current().ID }), 0)]
	f := m.formOn(wait)
	for _, choice := range wait.Choices() {
		f.choices = append(f.choices, hint{string(choice), view.Effect(wait.Stop, choice)})
	}
	f.prompt = "Anything to tell the agents? (optional)"
	if wait.Choices()[0] == sprints.Explain {
		f.prompt = "Your answer"
	}
	f.submit = func(choice int, text string) recorded {
		return recorded{"Your answer is recorded.", m.Steer.Answer(sprints.Answered{Story: wait.Story, Choice: wait.Choices()[choice], Text: text})}
	}
	return f
}

func (m *model) approveForm() *form {
	i := slices.IndexFunc(m.sprint.Waits, approvable)
	if i < 0 {
		m.notify(view.Plain, "Nothing waits for approval.")
		return nil
	}
	f := m.formOn(m.sprint.Waits[i])
	f.choices = []hint{{"approve", "let the sprint go on"}}
	f.submit = func(int, string) recorded { return recorded{"Approved.", m.Steer.Approve()} }
	return f
}

func (m *model) formOn(wait view.Wait) *form {
	return &form{
		scroller: scroller{lines: view.Lines(view.Plain, "", cmp.Or(wait.Account(), "No reason was given."))},
		title:    m.title(string(wait.Cause), wait.Story),
		applies: func(s view.Sprint) bool {
			return slices.ContainsFunc(s.Waits, func(other view.Wait) bool { return other.Stop == wait.Stop })
		},
	}
}

func (m *model) pauseForm() *form {
	if !pausable(m.sprint) {
		m.notify(view.Plain, "The sprint is already stopped or stopping.")
		return nil
	}
	return &form{
		scroller: scroller{lines: view.Lines(view.Plain, "", "The running jobs finish, and nothing new starts.\nTo carry on later: "+m.sprint.Commands.Resume())},
		title:    m.title("pause", ""), choices: []hint{{"pause", "nothing is lost"}}, applies: pausable,
		submit: func(int, string) recorded { return recorded{"Paused: the running jobs finish.", m.Steer.Pause()} },
	}
}

func (f *form) press(key tea.KeyPressMsg) tea.Cmd {
	f.refusal = ""
	switch name := key.String(); name {
	case "enter":
		choice, text := f.choice, strings.TrimSpace(string(f.text))
		if text == "" && f.choices[choice].key == string(sprints.Explain) {
			f.refusal = "Type your answer first."
			return nil
		}
		f.sent = true
		return func() tea.Msg { return f.submit(choice, text) }
	case "up", "shift+tab":
		f.choice = (f.choice + len(f.choices) - 1) % len(f.choices)
	case "down", "tab":
		f.choice = (f.choice + 1) % len(f.choices)
	case "pgup", "pgdown":
		f.scroll(distance(name, f.height-1))
	default:
		f.edit(key)
	}
	return nil
}

func (f *form) edit(key tea.KeyPressMsg) {
	switch key.String() {
	case "left":
		f.caret = max(f.caret-1, 0)
	case "right":
		f.caret = min(f.caret+1, len(f.text))
	case "home", "ctrl+a":
		f.caret = 0
	case "end", "ctrl+e":
		f.caret = len(f.text)
	case "backspace", "ctrl+h":
		f.cut(f.caret-1, f.caret)
	case "delete":
		f.cut(f.caret, f.caret+1)
	case "ctrl+u":
		f.cut(0, f.caret)
	case "ctrl+w":
		before := strings.TrimRight(string(f.text[:f.caret]), " ")
		f.cut(len([]rune(before[:strings.LastIndexByte(before, ' ')+1])), f.caret)
	default:
		f.insert(key.Text)
	}
}

func (f *form) cut(from, to int) {
	f.caret = max(from, 0)
	f.text = slices.Delete(f.text, f.caret, min(to, len(f.text)))
}

// insert keeps a pasted text's lines, which a terminal ends with carriage returns.
func (f *form) insert(text string) {
	if typed := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)); f.prompt != "" {
		f.text, f.caret = slices.Insert(f.text, f.caret, typed...), f.caret+len(typed)
	}
}

func (f *form) draw(width, height int) []string {
	controls := []string{""}
	for i, choice := range f.choices {
		if i == f.choice {
			controls = append(controls, magenta.Bold(true).Render("❯ ")+bold.Render(left(choice.key, 9))+choice.effect)
		} else {
			controls = append(controls, "  "+left(choice.key, 9)+faint.Render(choice.effect))
		}
	}
	if f.prompt != "" {
		controls = append(controls, "", rule(f.prompt, width), f.input(width))
	}
	controls = append(controls, red.Render(oneLine(f.refusal)))
	detail := f.window(width, height-len(controls)-3)

	keys := []hint{{"enter", "confirm"}, {"esc", "back"}}
	if len(f.choices) > 1 {
		keys = append(keys, hint{"↑↓", "choose"})
	}
	if f.place() != "" {
		keys = append(keys, hint{"pgup pgdn", "read"})
	}
	return append(fill(slices.Concat([]string{f.title, ""}, detail, controls), height-1), justify(hints(keys...), f.place(), width))
}

// input shows the part of the text that the caret is in.
func (f *form) input(width int) string {
	shown := func(text []rune) string {
		return strings.NewReplacer("\n", "↵", "\t", " ").Replace(view.Visible(string(text)))
	}
	rest := append(slices.Clone(f.text[f.caret:]), ' ')
	before := shown(f.text[:f.caret])
	if over := lipgloss.Width(before) - (width - 8); over > 0 {
		before = ansi.TruncateLeft(before, over, "…")
	}
	return "> " + before + plain.Reverse(true).Render(shown(rest[:1])) + shown(rest[1:])
}
