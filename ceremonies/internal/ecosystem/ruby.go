package ecosystem

import "github.com/scrum-cli/scrum/internal/lazy"

type ruby struct{}

var (
	rubyTestFile = lazy.Regexp(`_(?:spec|test)\.rb$|(?:^|/)test/(?:.*/)?(?:test|spec)_[^/]*\.rb$`)
	rspecFile    = lazy.Regexp(`^spec/.*_spec\.rb$`)
	rakeTest     = lazy.Regexp(`TestTask|task\W+test\b`)
	gemPath      = lazy.Regexp(`(?m)^[^#\n]*\bpath(?::|\s*=>|\s)\s*["']([^"'\n]+)["']`)

	rubyLinters = []linter{
		{kind: lintGate, tool: "rubocop", configs: ".rubocop.yml", fixFlags: []string{"-a", "-A", "-x"}},
		{kind: lintGate, tool: "standardrb", configs: ".standard.yml"},
		{kind: typeGate, tool: "srb tc"},
	}
	// linterGems are the gems that the programs come from.
	linterGems = map[string]string{"rubocop": "rubocop", "standardrb": "standard", "srb tc": "sorbet"}
)

func (ruby) conventions() conventions {
	return conventions{
		markers:   []string{"Gemfile"},
		manifests: []string{"Gemfile{,.lock}", "*.gemspec", ".ruby-version"},
		tests:     []string{"**/*_{spec,test}.rb", "test/**", "spec/{spec_helper.rb,rails_helper.rb,support/**,fixtures/**,factories/**}"},
		testFile:  rubyTestFile,
		runners:   []string{"rspec", "rake test", "rails test"},
		linters:   rubyLinters,
	}
}

func (ruby) detect(t *tree) toolchain {
	if !t.has("Gemfile") {
		return toolchain{}
	}
	found := toolchain{
		confidence: native,
		name:       "Ruby",
		// The gems go into the worktree, since the system's directory may be closed to the user.
		setup: "bundle config set --local path vendor/bundle && bundle install --quiet",
		test:  rubyTests(t),
		keep:  []string{"/.bundle", "/vendor/bundle", "/Gemfile.lock"},
		tools: []string{"ruby", "bundle"},
	}
	if found.test == loadsRubyTests && len(t.named("*.gemspec")) == 0 {
		// Beside another language, such tests drive its program once that is installed.
		found.confidence = scripted
	}
	if !t.hasAny(rubyTestFile()) {
		// A Gemfile alone is often there for Jekyll or CocoaPods.
		found.confidence, found.test = declared, when(len(t.named("*.gemspec")) > 0, found.test)
	}
	bundled := append(t.named("*.gemspec"), "Gemfile", "Gemfile.lock")
	for _, g := range t.lint(rubyLinters, "bundle exec ") {
		if t.mentions(linterGems[g.tool], bundled...) {
			found.gates = append(found.gates, g)
		} else {
			found.leftOut = append(found.leftOut, LeftOut{g.tool, notADependency})
		}
	}
	return found
}

// loadsRubyTests is for a project that names no way to run its tests.
const loadsRubyTests = `bundle exec ruby -Ilib -Itest -Ispec -e 'Dir["./{test,spec}/**/{test_*,*_test,*_spec}.rb"].each { |file| require file }'`

func rubyTests(t *tree) string {
	switch {
	case t.has(".rspec"), t.hasAny(rspecFile()) && t.mentions("rspec", append(t.named("*.gemspec"), "Gemfile")...):
		return "bundle exec rspec"
	case t.has("config/application.rb"):
		return "bundle exec rails test"
	case rakeTest().MatchString(t.read("Rakefile")):
		return "bundle exec rake test"
	case t.has("Rakefile") && len(t.invocations("rake")) > 0:
		return "bundle exec rake"
	}
	return loadsRubyTests
}

func (ruby) localPaths(t *tree) []string { return captures(gemPath(), t.read("Gemfile")) }

func (ruby) unwrap(t *tree, args []string) ([]call, bool) {
	switch c := (call{args: args}); {
	case c.is("bundle exec"):
		return t.runs(args[2:]...)
	case c.is("rake spec"):
		return t.runs("rspec")
	case c.is("rake rubocop"):
		return t.runs("rubocop")
	}
	return nil, false
}
