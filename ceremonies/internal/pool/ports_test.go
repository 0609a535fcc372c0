package pool

import (
	"fmt"
	"net"
	"testing"
)

func TestPortsAreNeitherSharedNorInUse(t *testing.T) {
	held, err := reservePorts()
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := reserveBlock(held.first); ok {
		t.Error("a block was given twice")
	}
	server, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", held.first+portsPerJob-1))
	if err != nil {
		t.Fatal(err)
	}
	held.release()
	if _, ok := reserveBlock(held.first); ok {
		t.Error("a block was given with a port in use")
	}
	server.Close()
	again, ok := reserveBlock(held.first)
	if !ok {
		t.Error("a free block was refused")
	}
	again.release()
}
