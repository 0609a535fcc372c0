package ceremonies_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }
