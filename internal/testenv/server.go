package testenv

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// A Server is a real kube-apiserver and etcd on loopback. No controllers run.
type Server struct {
	// Admin may do anything. Viewer, the user "viewer", has no rights until a role is bound to it.
	Admin, Viewer *rest.Config
	plane         envtest.ControlPlane
}

// StartServer starts a server with no objects but the built-in ones.
func StartServer() (*Server, error) {
	apiserver, err1 := FindTool("kube-apiserver")
	etcd, err2 := FindTool("etcd")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	const patience = 2 * time.Minute
	s := &Server{plane: envtest.ControlPlane{
		APIServer: &envtest.APIServer{Path: apiserver, StartTimeout: patience, StopTimeout: patience},
		Etcd:      &envtest.Etcd{Path: etcd, StartTimeout: patience, StopTimeout: patience},
	}}
	// With Services inside 127.0.0.0/8, no webhook or APIService can make the server dial out.
	s.plane.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	if err := s.plane.Start(); err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	base := &rest.Config{QPS: -1}
	admin, err1 := s.plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, base)
	viewer, err2 := s.plane.AddUser(envtest.User{Name: "viewer"}, base)
	if err := errors.Join(err1, err2); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	s.Admin, s.Viewer = admin.Config(), viewer.Config()
	return s, nil
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error { return s.plane.Stop() }

// Namespace creates a namespace, and writes a kubeconfig whose contexts "admin", the current one, and "viewer"
// default to it.
func (s *Server) Namespace(name, kubeconfig string) error {
	client, err := kubernetes.NewForConfig(s.Admin)
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := client.CoreV1().Namespaces().Create(context.Background(), namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	config := clientcmdapi.NewConfig()
	config.Clusters["test"] = &clientcmdapi.Cluster{Server: s.Admin.Host, CertificateAuthorityData: s.Admin.CAData}
	for user, credentials := range map[string]*rest.Config{"admin": s.Admin, "viewer": s.Viewer} {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{
			ClientCertificateData: credentials.CertData, ClientKeyData: credentials.KeyData,
		}
		config.Contexts[user] = &clientcmdapi.Context{Cluster: "test", AuthInfo: user, Namespace: name}
	}
	config.CurrentContext = "admin"
	return clientcmd.WriteToFile(*config, kubeconfig)
}
