package lessons

var ParseLesson = parseLesson

const (
	MaxLesson     = maxLesson
	MaxLessons    = maxLessons
	MaxNewLessons = maxNewLessons
	MaxTold       = maxTold
)
