package validate

import (
	"encoding/base64"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func configRules(c *ruleSet) {
	on[corev1.ConfigMap](c, func(n node) {
		checkData(n, "data", "binaryData")
		for key := range n.at("binaryData").fields() {
			if _, both := n.at("data").fields()[key]; both {
				n.at("binaryData", key).invalid("the key is also in data; remove one")
			}
		}
	})
	on[corev1.Secret](c, checkSecret)
	on[corev1.Namespace](c, func(n node) {
		for _, mode := range []string{"enforce", "audit", "warn"} {
			n.at("metadata", "labels", "pod-security.kubernetes.io/"+mode).oneOf("privileged", "baseline", "restricted")
		}
	})
	on[corev1.ResourceQuotaSpec](c, func(n node) { checkQuantities(n.at("hard")) })
	required[corev1.LimitRangeItem](c, "type")
	required[storagev1.StorageClass](c, "provisioner")
	enum[storagev1.VolumeBindingMode](c, "Immediate", "WaitForFirstConsumer")
	on[schedulingv1.PriorityClass](c, func(n node) {
		const highestForUsers = 1_000_000_000
		if name := n.at("metadata", "name").text(); name != "system-node-critical" && name != "system-cluster-critical" {
			n.at("value").between(-1<<31, highestForUsers)
		}
	})
}

// checkData returns the values of a ConfigMap or Secret, from its mappings of plain and of base64 text.
func checkData(n node, plain, encoded string) map[string]string {
	n.at(plain).keysAre(validation.IsConfigMapKey)
	n.at(encoded).keysAre(validation.IsConfigMapKey)
	values := n.at(plain).strings()
	for key, text := range n.at(encoded).strings() {
		if _, overridden := values[key]; !overridden {
			value, _ := base64.StdEncoding.DecodeString(text) // a fault of its own
			values[key] = string(value)
		}
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		n.invalid("holds %d bytes, and the most allowed is %d; split it", size, corev1.MaxSecretSize)
	}
	return values
}

func checkSecret(n node) {
	values := checkData(n, "stringData", "data")
	kind := n.at("type")
	need := func(key string) (string, bool) {
		value, ok := values[key]
		if !ok {
			kind.fault(MissingField, "a Secret of type %s needs the key %s", kind.text(), key)
		}
		return value, ok
	}
	needJSON := func(key string) {
		if value, ok := need(key); ok && json.Unmarshal([]byte(value), &map[string]any{}) != nil {
			kind.invalid("a Secret of type %s needs a JSON object in %s", kind.text(), key)
		}
	}
	switch corev1.SecretType(kind.text()) {
	case corev1.SecretTypeTLS:
		need(corev1.TLSCertKey)
		need(corev1.TLSPrivateKeyKey)
	case corev1.SecretTypeSSHAuth:
		need(corev1.SSHAuthPrivateKey)
	case corev1.SecretTypeBasicAuth:
		if _, ok := values[corev1.BasicAuthUsernameKey]; !ok {
			need(corev1.BasicAuthPasswordKey)
		}
	case corev1.SecretTypeDockerConfigJson:
		needJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeDockercfg:
		needJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeServiceAccountToken:
		n.at("metadata", "annotations").require(corev1.ServiceAccountNameKey)
	}
}
