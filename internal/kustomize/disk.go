package kustomize

import (
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// disk is the real file system, with kmt's limit on file size.
type disk struct {
	filesys.FileSystem
	regularOnly bool
}

// RegularFiles returns the disk for overlays that a scan has found. It opens no pipe or device.
func RegularFiles() filesys.FileSystem { return disk{filesys.MakeFsOnDisk(), true} }

// ReadFile reads a pipe only where a kustomization names it, as some name /dev/stdin.
func (d disk) ReadFile(path string) ([]byte, error) {
	if d.regularOnly || kustfile.IsKustomization(path) {
		return manifest.ReadRegular(path)
	}
	return manifest.ReadFile(path)
}
