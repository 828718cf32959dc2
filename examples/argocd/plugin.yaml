# Mount this at /home/argocd/cmp-server/config/plugin.yaml in a sidecar of argocd-repo-server whose image holds kmt and git.
# It has no discovery rule, so it builds only the Applications that name it in spec.source.plugin.name.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: kmt
spec:
  generate:
    # Runs in the Application's directory. Only objects reach standard output.
    command: [kmt, build, ., --schema, auto]
