package suggest

import "testing"

func TestClosest(t *testing.T) {
	fields := []string{"replicas", "selector", "template", "targetPort", "port", "name", "ip"}
	for word, want := range map[string]string{
		"replica": "replicas", "tempalte": "template", "TARGETPORT": "targetPort", "ports": "port", "selectrs": "selector",
		"image": "", "x": "", "": "", "replicasAndMore": "",
	} {
		if got := Closest(word, fields); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestATieDoesNotDependOnOrder(t *testing.T) {
	for _, candidates := range [][]string{{"sort", "port"}, {"port", "sort"}} {
		if got := Closest("fort", candidates); got != "port" {
			t.Errorf("%q: got %q", candidates, got)
		}
	}
}

func TestHintNeverRepeatsTheWord(t *testing.T) {
	if got := Hint("shop", []string{"shop", "ship"}); got != "" {
		t.Errorf("got %q", got)
	}
}
