# publish.sh DIR VERSION...: make a chart repository with some versions of the chart web.
site=$1
shift
for version; do helm package "$ROOT/testdata/helm/web" --version "$version" -d "$site" >/dev/null; done
helm repo index "$site"
