package ecosystem_test

import "testing"

func TestPHP(t *testing.T) {
	runs := func(test string) summary {
		return summary{Name: "PHP", Setup: "composer install --no-interaction --no-progress", Test: test, Keep: "/vendor /composer.lock"}
	}
	checkDetections(t, []detection{
		{"phpunit", files{"composer.json": `{"require-dev": {"phpunit/phpunit": "11"}}`}, runs("vendor/bin/phpunit")},
		{"pest", files{"composer.json": `{"require-dev": {"pestphp/pest": "3"}}`, "phpunit.xml": ""}, runs("vendor/bin/pest")},
		{"script", files{"composer.json": `{"scripts": {"test": ["tester"]}}`}, runs("composer run-script test")},
		{"no runner", files{"composer.json": `{}`}, summary{}},
	})
	checkExtras(t, []extras{
		{name: "gates", files: files{
			"composer.json": `{"require-dev": {"phpunit/phpunit": "11", "laravel/pint": "1", "phpstan/phpstan": "2"}, "scripts": {"stan": "@php vendor/bin/phpstan -l5"}}`,
			"pint.json":     "", ci: workflow("composer stan"),
		}, gates: []string{"format: vendor/bin/pint --test", "typecheck: vendor/bin/phpstan -l5"}},
	})
}
