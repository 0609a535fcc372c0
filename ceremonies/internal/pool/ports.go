package pool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"syscall"
)

// Ports come in blocks, from below the range that Linux and macOS hand out by
// themselves. A job gets the first ten of a block. The next one is bound for as
// long as the job runs: a lock that every process sees and that no crash leaves behind.
const (
	firstPort   = 20000
	blockSize   = 20
	blocks      = 600
	portsPerJob = 10
)

type ports struct {
	first int
	lock  io.Closer
}

func reservePorts() (ports, error) {
	start := rand.IntN(blocks)
	for i := range blocks {
		if p, ok := reserveBlock(firstPort + (start+i)%blocks*blockSize); ok {
			return p, nil
		}
	}
	return ports{}, fmt.Errorf("no %d ports in a row are free from %d to %d", portsPerJob, firstPort, firstPort+blocks*blockSize)
}

// reserveBlock minds only a port that is in use. Where there is no loopback
// interface, or none for IPv6, nobody else has the port either.
func reserveBlock(first int) (ports, bool) {
	lock, err := net.ListenPacket("udp", net.JoinHostPort("127.0.0.1", strconv.Itoa(first+portsPerJob)))
	if errors.Is(err, syscall.EADDRINUSE) {
		return ports{}, false
	}
	p := ports{first: first, lock: lock}
	for port := first; port < first+portsPerJob; port++ {
		if inUse("127.0.0.1", port) || inUse("::1", port) {
			p.release()
			return ports{}, false
		}
	}
	return p, true
}

func inUse(host string, port int) bool {
	// Go would try a multipath socket first, which costs several plain ones.
	var plain net.ListenConfig
	plain.SetMultipathTCP(false)
	listener, err := plain.Listen(context.Background(), "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err == nil {
		_ = listener.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

func (p ports) release() {
	if p.lock != nil {
		_ = p.lock.Close()
	}
}

const portVariable = "SCRUM_PORT="

func isPortVariable(entry string) bool { return strings.HasPrefix(entry, portVariable) }
