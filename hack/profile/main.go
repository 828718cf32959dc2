//go:build tools

// Command profile is kmt under the CPU profiler. It writes the profile to the file that CPUPROFILE names.
package main

import (
	"log"
	"os"
	"runtime/pprof"

	"kmt/internal/cli"
)

func main() {
	file, err := os.Create(os.Getenv("CPUPROFILE"))
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := cli.Main()
	pprof.StopCPUProfile()
	os.Exit(code)
}
