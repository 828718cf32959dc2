package test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"kmt/internal/testenv"
)

// front starts a server on loopback, sets $NAME to its host and port, and logs its requests in $WORK/NAME.log.
//
// If the file $WORK/NAME.fault has a word and a text, the requests whose path has the text go wrong: the word is cut
// for a connection that ends halfway, corrupt for a wrong byte, or login for a password, which is open-sesame.
func front(ts *testscript.TestScript, name string, handler http.Handler) {
	work := filepath.Join(ts.Getenv("WORK"), name)
	ts.Check(os.WriteFile(work+".log", nil, 0o600))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if log, err := os.OpenFile(work+".log", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			fmt.Fprintln(log, r.Method, r.URL.Path)
			log.Close()
		}
		text, _ := os.ReadFile(work + ".fault") // there is seldom one
		fault, where, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
		if _, password, _ := r.BasicAuth(); !strings.Contains(r.URL.Path, where) || fault == "" ||
			fault == "login" && password == "open-sesame" {
			handler.ServeHTTP(w, r)
			return
		} else if fault == "login" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, r)
		for key, values := range answer.Header() {
			w.Header()[key] = values
		}
		body := answer.Body.Bytes()
		if fault == "cut" {
			body = body[:len(body)/2]
		} else if len(body) > 0 {
			body[len(body)/2]++
		}
		_, _ = w.Write(body) // the client may have gone
	}))
	ts.Defer(server.Close)
	ts.Setenv(name, server.Listener.Addr().String())
}

// serve NAME DIR: serve the files of a directory, as a chart repository does. See front.
func cmdServe(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(ts.MkAbs(args[1]), 0o777))
	front(ts, args[0], http.FileServer(http.Dir(ts.MkAbs(args[1]))))
}

// registry NAME [login]: start a real OCI registry, which with login takes only the user me. See front.
func cmdRegistry(ts *testscript.TestScript, _ bool, args []string) {
	address, stop, err := testenv.StartRegistry(filepath.Join(ts.Getenv("WORK"), "."+args[0]), len(args) > 1)
	ts.Check(err)
	ts.Defer(stop)
	front(ts, args[0], httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
}

// expand NAME...: put the value of each variable in the place of @NAME@, in all the files below the directory.
func cmdExpand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs("."), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(path, string(filepath.Separator)+".git") {
			return err
		}
		data, err := os.ReadFile(path)
		for _, name := range args {
			if mark := []byte("@" + name + "@"); err == nil && bytes.Contains(data, mark) {
				data = bytes.ReplaceAll(data, mark, []byte(ts.Getenv(name)))
				err = os.WriteFile(path, data, 0o600)
			}
		}
		return err
	}))
}

// tool NAME VARIABLE: set a variable to the path of a program that hack/tool knows.
func cmdTool(ts *testscript.TestScript, _ bool, args []string) {
	path, err := testenv.FindTool(args[0])
	ts.Check(err)
	ts.Setenv(args[1], path)
}
