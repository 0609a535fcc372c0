package process

// sandboxDepth is how far below bubblewrap the program runs: its own child is
// the first process of the new namespace.
const sandboxDepth = 2

// program returns the process to ask to stop. Bubblewrap would die of the
// signal and take the program with it, before that could say what it has spent.
func (s *supervisor) program() int {
	pid := s.child
	if !s.Sandboxed {
		return pid
	}
	table := processTable()
	for range sandboxDepth {
		eldest := 0
		for _, p := range table {
			if p.parent == pid && (eldest == 0 || p.pid < eldest) {
				eldest = p.pid
			}
		}
		if eldest == 0 {
			return s.child
		}
		pid = eldest
	}
	return pid
}
