package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// page is one command's help, in the parts that both formats lay out.
type page struct {
	// Path is the command as it is typed, and Parent the Name of the page above, if any.
	Path, Parent string
	Short, Usage string
	Aliases      []string
	Description  []paragraph
	Examples     string
	Flags        []option
	Groups       []group
}

type paragraph struct {
	Text string
	// Verbatim means that the help indents it, so its lines must stay as they are.
	Verbatim bool
}

type option struct {
	// Name has its dashes, and Spelling also its short form and its value.
	Name, Spelling, Usage string
}

type group struct {
	Title string
	Pages []page
}

func describe(cmd *cobra.Command) page {
	p := page{
		Path: cmd.CommandPath(), Short: cmd.Short, Usage: cmd.UseLine(), Aliases: cmd.Aliases,
		Examples: dedent(cmd.Example), Flags: optionsOf(cmd), Groups: groupsOf(cmd),
	}
	if cmd.HasParent() {
		p.Parent = page{Path: cmd.Parent().CommandPath()}.Name()
	}
	for text := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n") {
		p.Description = append(p.Description, paragraph{dedent(text), strings.HasPrefix(text, " ")})
	}
	return p
}

func dedent(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\n  ", "\n"))
}

func optionsOf(cmd *cobra.Command) (options []option) {
	take := func(flag *pflag.Flag) {
		if !flag.Hidden {
			options = append(options, optionOf(flag))
		}
	}
	cmd.LocalFlags().VisitAll(take)
	cmd.InheritedFlags().VisitAll(take)
	return options
}

func optionOf(flag *pflag.Flag) option {
	value, usage := pflag.UnquoteUsage(flag)
	o := option{Name: "--" + flag.Name, Spelling: "--" + flag.Name, Usage: usage}
	if flag.Shorthand != "" {
		o.Spelling = "-" + flag.Shorthand + ", " + o.Name
	}
	switch {
	case value == "":
		return o
	case flag.NoOptDefVal != "":
		o.Spelling += "[=" + value + "]"
	default:
		o.Spelling += " " + value
	}
	if !slices.Contains([]string{"", "0", "[]"}, flag.DefValue) {
		o.Usage += fmt.Sprintf(" (default: %s)", flag.DefValue)
	}
	return o
}

func groupsOf(cmd *cobra.Command) (groups []group) {
	for _, heading := range append(slices.Clone(cmd.Groups()), &cobra.Group{}) {
		g := group{Title: strings.TrimSuffix(heading.Title, ":")}
		for _, sub := range cmd.Commands() {
			if sub.GroupID == heading.ID && sub.IsAvailableCommand() {
				g.Pages = append(g.Pages, describe(sub))
			}
		}
		if len(g.Pages) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

// Name is that of the man page, such as scrum-lane-add.
func (p page) Name() string { return strings.ReplaceAll(p.Path, " ", "-") }

// All lists the page and those under it.
func (p page) All() []page {
	all := []page{p}
	for _, g := range p.Groups {
		for _, sub := range g.Pages {
			all = append(all, sub.All()...)
		}
	}
	return all
}
