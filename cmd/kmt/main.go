// Command kmt shows what an edit to Kubernetes manifests will really do.
package main

import (
	"os"

	"kmt/internal/cli"
)

func main() { os.Exit(cli.Main()) }
