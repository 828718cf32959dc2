//go:build tools

// Command extras writes the man pages and completion scripts of a release into a directory.
// The build tag keeps it out of go install ./..., and its Markdown converter out of kmt.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"kmt/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: extras DIRECTORY")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.NewRoot(cli.Streams{})
	root.DisableAutoGenTag = true
	err := errors.Join(
		os.RemoveAll(man), // a command may have gone
		os.MkdirAll(man, 0o777),
		os.MkdirAll(completions, 0o777),
		root.GenBashCompletionFileV2(filepath.Join(completions, "kmt.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_kmt")),
		root.GenFishCompletionFile(filepath.Join(completions, "kmt.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "kmt.ps1")),
		doc.GenManTree(root, &doc.GenManHeader{Source: "kmt", Manual: "kmt manual"}, man),
	)
	if err != nil {
		log.Fatal(err)
	}
}
