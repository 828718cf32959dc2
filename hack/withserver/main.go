//go:build tools

// Command withserver runs a program with KUBECONFIG set to a throw-away API server, as the tests use.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"kmt/internal/testenv"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: withserver PROGRAM [ARGUMENT...]")
	}
	// Ctrl-C ends the program; the server is then stopped as usual.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	if err := run(exec.Command(os.Args[1], os.Args[2:]...)); err != nil {
		log.Fatal(err)
	}
}

func run(cmd *exec.Cmd) (err error) {
	dir, err := os.MkdirTemp("", "kmt-server-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := testenv.StartServer()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := server.Namespace("demo", kubeconfig); err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
