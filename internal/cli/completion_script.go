package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// newCompletionCommand stands in for cobra's own, which has no examples and exits 0 on a shell that it does not know.
func newCompletionCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a script that makes a shell complete kmt's commands",
		Long: "Print a script that makes a shell complete commands, flags and their values, overlays, " +
			"contexts and namespaces.",
		Example: `  source <(kmt completion bash)
  kmt completion zsh > "${fpath[1]}/_kmt"
  kmt completion fish > ~/.config/fish/completions/kmt.fish
  kmt completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: []cobra.Completion{"bash", "zsh", "fish", "powershell"},
		Args:      atMostOne("shell"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); strings.Join(args, "") {
			case "bash":
				return root.GenBashCompletionV2(streams.Out, true)
			case "zsh":
				return root.GenZshCompletion(streams.Out)
			case "fish":
				return root.GenFishCompletion(streams.Out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(streams.Out)
			}
			return usagef("name a shell: %s", strings.Join(cmd.ValidArgs, ", "))
		},
	}
}
