package kustomize

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"kmt/internal/manifest"
)

// FuzzDropped holds that kmt warns whenever the engine reads fewer of a file's objects than kubectl would.
func FuzzDropped(f *testing.F) {
	for _, between := range []string{
		"\n---\n", "\r\n---\r\n", "\n...\n", "\n", "\r---\r", "\n--- # c\n", "\n---\n---\n", "\n--- ",
	} {
		f.Add("", between, "\n")
	}
	f.Fuzz(func(t *testing.T, before, between, after string) {
		const object = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
		text := before + object + between + object + after
		docs, err := manifest.Parse("f", []byte(text))
		if err != nil || CheckLimits("f", []byte(text)) != nil {
			return
		}
		read, err := (&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read()
		if want := len(manifest.Objects(docs)); err == nil && len(read) < want && dropped("f", []byte(text)) == nil {
			t.Fatalf("%q: the engine reads %d of %d objects, with no warning", text, len(read), want)
		}
	})
}
