package ecosystem_test

import "testing"

func TestRuby(t *testing.T) {
	runs := func(test string) summary {
		return summary{
			Name: "Ruby", Test: "bundle exec " + test, Keep: "/.bundle /vendor/bundle /Gemfile.lock",
			Setup: "bundle config set --local path vendor/bundle && bundle install --quiet",
		}
	}
	checkDetections(t, []detection{
		{"rspec", files{"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, runs("rspec")},
		{"rake", files{"Gemfile": "", "Rakefile": "Rake::TestTask.new", "test/test_a.rb": ""}, runs("rake test")},
		{"rails", files{"Gemfile": "", "config/application.rb": "", "test/a_test.rb": ""}, runs("rails test")},
		{"loose tests beside another language", files{"Gemfile": "", "test/test_a.rb": "", "Cargo.toml": ""}, cargo("")},
		{"a site", files{"Gemfile": "gem 'jekyll'"}, summary{}},
	})
	checkExtras(t, []extras{
		{name: "rubocop", files: files{"Gemfile": "gem 'rubocop'", ".rubocop.yml": "", "a_test.rb": ""}, gates: []string{"lint: bundle exec rubocop"}},
		{name: "not bundled", files: files{"Gemfile": "", ".rubocop.yml": "", "a_test.rb": ""}, leftOut: []string{"rubocop"}},
	})
}
