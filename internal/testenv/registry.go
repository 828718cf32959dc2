package testenv

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// StartRegistry starts the CNCF's OCI registry on loopback, with its data in dir. With needsLogin, it takes only the
// user me, with the password open-sesame.
func StartRegistry(dir string, needsLogin bool) (address string, stop func(), _ error) {
	program, err := FindTool("registry")
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address = listener.Addr().String()
	settings, users := filepath.Join(dir, "config.yaml"), filepath.Join(dir, "htpasswd")
	text := fmt.Sprintf("version: 0.1\nhttp: {addr: %q, relativeurls: true}\nstorage: {filesystem: {rootdirectory: %q}}\n",
		address, dir)
	if needsLogin {
		text += fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", users)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte("open-sesame"), bcrypt.MinCost)
	cmd := exec.Command(program, "serve", settings)
	cmd.Env = []string{"OTEL_TRACES_EXPORTER=none"}
	if err := errors.Join(err, listener.Close(), os.MkdirAll(dir, 0o700), os.WriteFile(settings, []byte(text), 0o600),
		os.WriteFile(users, append([]byte("me:"), hash...), 0o600), cmd.Start()); err != nil {
		return "", nil, err
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // it is meant to end badly
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return address, stop, conn.Close()
		}
	}
	stop()
	return "", nil, errors.New("the registry has not started")
}
