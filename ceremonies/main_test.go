package ceremonies_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }
