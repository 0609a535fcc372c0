package artifacts

import (
	"strings"

	"github.com/scrum-cli/scrum/internal/glob"
)

// visibleFiles are pages, components, styles, images, fonts and native layouts.
var visibleFiles = []string{
	"*.{html,htm,vue,svelte,astro,jsx,tsx}",
	"*.{erb,haml,slim,ejs,hbs,pug,njk,twig,liquid,heex,cshtml,razor,jsp,templ,gohtml,blade.php}",
	"*.{css,scss,sass,less,styl}",
	"*.{png,jpg,jpeg,gif,webp,avif,svg,ico,woff,woff2,ttf,otf}",
	"*.{storyboard,xib,xaml,qml,ui,fxml}",
	"**/res/layout*/*.xml",
	"**/{components,pages,screens,widgets}/**/*.{js,ts,dart,swift,kt}",
	"*.component.ts", "tailwind.config.*",
}

// unseenFiles look like visible ones, and are no part of the product.
var unseenFiles = []string{"testdata", "fixtures", "__tests__", "__snapshots__", "*.{test,spec}.*"}

// Visible reports whether changing a file is likely to change what a user sees.
// The globs name the project's tests.
func Visible(file string, tests []string) bool {
	lower := strings.ToLower(file)
	return glob.Match(visibleFiles, lower) && !glob.Match(unseenFiles, lower) && !glob.Match(tests, file)
}
