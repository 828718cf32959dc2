package stored

import (
	"maps"
	"math"
	"reflect"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const rbac = "rbac.authorization.k8s.io"

// addDefaults gives the most common kinds what the server would. Its own code for that cannot be imported.
// Other kinds keep the defaults that they have, through Normalize.
func addDefaults(o *manifest.Object) {
	spec := manifest.Get[manifest.Fields](o.Object, "spec")
	switch o.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		fill(spec, manifest.Fields{
			"replicas": int64(1), "revisionHistoryLimit": int64(10), "progressDeadlineSeconds": int64(600),
		})
		fillStrategy(spec, "strategy", manifest.Fields{"maxSurge": "25%", "maxUnavailable": "25%"})
	case "DaemonSet.apps":
		fill(spec, manifest.Fields{"revisionHistoryLimit": int64(10)})
		fillStrategy(spec, "updateStrategy", manifest.Fields{"maxSurge": int64(0), "maxUnavailable": int64(1)})
	case "StatefulSet.apps":
		fill(spec, manifest.Fields{
			"replicas": int64(1), "revisionHistoryLimit": int64(10), "podManagementPolicy": "OrderedReady",
		})
		fillStatefulSet(spec)
	case "Namespace":
		fillIn(manifest.Get[manifest.Fields](o.Object, "metadata"), "labels",
			manifest.Fields{"kubernetes.io/metadata.name": o.GetName()})
		fillIn(o.Object, "spec", manifest.Fields{"finalizers": []any{"kubernetes"}})
	case "CronJob.batch":
		fill(spec, manifest.Fields{"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": int64(3),
			"failedJobsHistoryLimit": int64(1)})
	case "Job.batch":
		fillJob(o, spec)
	case "RoleBinding." + rbac, "ClusterRoleBinding." + rbac:
		fillEach(o.Object, "roleRef", manifest.Fields{"apiGroup": rbac})
		for _, subject := range manifest.Find[manifest.Fields](o.Object, nil, "subjects") {
			if subject["kind"] != "ServiceAccount" {
				fill(subject, manifest.Fields{"apiGroup": rbac})
			}
		}
	case "PersistentVolumeClaim", "PersistentVolume":
		fill(spec, manifest.Fields{"volumeMode": "Filesystem"})
	case "StorageClass.storage.k8s.io":
		fill(o.Object, manifest.Fields{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"})
	case "Service":
		fillService(spec)
	case "Secret":
		fill(o.Object, manifest.Fields{"type": "Opaque"})
	}
	for _, pod := range kinds.PodSpecs(o) {
		fillPod(pod.Spec)
	}
}

// fill sets the keys that fields, which may be nil, does not have. To the server, an empty string is no value.
func fill(fields, defaults manifest.Fields) {
	for key, value := range defaults {
		if fields != nil && (fields[key] == nil || fields[key] == "") {
			fields[key] = value
		}
	}
}

// fillIn is fill for the mapping under a key, which it adds if need be.
func fillIn(fields manifest.Fields, key string, defaults manifest.Fields) manifest.Fields {
	fill(fields, manifest.Fields{key: manifest.Fields{}})
	child := manifest.Get[manifest.Fields](fields, key)
	fill(child, defaults)
	return child
}

func fillEach(fields manifest.Fields, pattern string, defaults manifest.Fields) {
	for _, found := range manifest.Find[manifest.Fields](fields, nil, pattern) {
		fill(found, defaults)
	}
}

func fillStrategy(spec manifest.Fields, key string, rolling manifest.Fields) {
	if strategy := fillIn(spec, key, manifest.Fields{"type": "RollingUpdate"}); strategy["type"] == "RollingUpdate" {
		fillIn(strategy, "rollingUpdate", rolling)
	}
}

// fillStatefulSet gives no partition to a strategy that has a type alone.
func fillStatefulSet(spec manifest.Fields) {
	fillIn(spec, "persistentVolumeClaimRetentionPolicy", manifest.Fields{"whenDeleted": "Retain", "whenScaled": "Retain"})
	if strategy := fillIn(spec, "updateStrategy", nil); strategy["type"] == nil {
		fill(strategy, manifest.Fields{"type": "RollingUpdate", "rollingUpdate": manifest.Fields{}})
	}
	fillEach(spec, "updateStrategy/rollingUpdate", manifest.Fields{"partition": int64(0)})
}

func fillJob(job *manifest.Object, spec manifest.Fields) {
	if spec["parallelism"] == nil {
		fill(spec, manifest.Fields{"completions": int64(1)})
	}
	if spec["backoffLimitPerIndex"] != nil {
		fill(spec, manifest.Fields{"backoffLimit": int64(math.MaxInt32)})
	}
	if spec["podFailurePolicy"] != nil {
		fill(spec, manifest.Fields{"podReplacementPolicy": "Failed"})
	}
	fill(spec, manifest.Fields{
		"parallelism": int64(1), "backoffLimit": int64(6), "completionMode": "NonIndexed", "suspend": false,
		"manualSelector": false, "podReplacementPolicy": "TerminatingOrFailed",
	})
	labels := manifest.Get[manifest.Fields](spec, "template", "metadata", "labels")
	if labels != nil && len(job.GetLabels()) == 0 {
		fillIn(job.Object, "metadata", nil)["labels"] = maps.Clone(labels)
	}
}

// Create adds what the server gives a new object, other than defaults and what it makes up.
func Create(o *manifest.Object) *manifest.Object {
	spec := manifest.Get[manifest.Fields](o.Object, "spec")
	if o.ID().Group == "batch" && o.GetKind() == "Job" && spec["manualSelector"] != true {
		fillIn(fillIn(fillIn(spec, "template", nil), "metadata", nil), "labels",
			manifest.Fields{"job-name": o.GetName(), "batch.kubernetes.io/job-name": o.GetName()})
	}
	return o
}

func fillService(spec manifest.Fields) {
	fill(spec, manifest.Fields{"type": "ClusterIP", "sessionAffinity": "None"})
	if spec["sessionAffinity"] == "ClientIP" {
		fillIn(fillIn(spec, "sessionAffinityConfig", nil), "clientIP", manifest.Fields{"timeoutSeconds": int64(10800)})
	} else {
		delete(spec, "sessionAffinityConfig")
	}
	for _, port := range manifest.Find[manifest.Fields](spec, nil, "ports") {
		fill(port, manifest.Fields{"protocol": "TCP", "targetPort": port["port"]})
	}
}

func fillPod(spec manifest.Fields) {
	fill(spec, manifest.Fields{
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
		"securityContext": manifest.Fields{}, "terminationGracePeriodSeconds": int64(30),
	})
	// The server keeps the old name of this field in step, and uses it when the new one is removed.
	if name := spec["serviceAccountName"]; name != nil {
		spec["serviceAccount"] = name
	} else if name := spec["serviceAccount"]; name != nil {
		spec["serviceAccountName"] = name
	}
	for _, source := range []string{"configMap", "secret", "projected", "downwardAPI"} {
		fillEach(spec, "volumes/"+source, manifest.Fields{"defaultMode": int64(0o644)})
	}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range manifest.Find[manifest.Fields](spec, nil, list) {
			fillContainer(container)
		}
	}
}

func fillContainer(container manifest.Fields) {
	fill(container, manifest.Fields{
		"imagePullPolicy": pullPolicy(manifest.Get[string](container, "image")), "resources": manifest.Fields{},
		"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	})
	fillEach(container, "ports", manifest.Fields{"protocol": "TCP"})
	fillEach(container, "env/valueFrom/fieldRef", manifest.Fields{"apiVersion": "v1"})
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		fillEach(container, probe, manifest.Fields{
			"timeoutSeconds": int64(1), "periodSeconds": int64(10), "successThreshold": int64(1), "failureThreshold": int64(3),
		})
		fillEach(container, probe+"/httpGet", manifest.Fields{"path": "/", "scheme": "HTTP"})
		fillEach(container, probe+"/grpc", manifest.Fields{"service": ""})
	}
}

func pullPolicy(image string) string {
	name, _, pinned := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(name, ":"); tag == "latest" || tag == "" && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}

// keepAllocations does what the server does on the update of a Service: it keeps the addresses and ports that it gave
// out, adds the defaults of a new type, and clears what that has no use for, unless the apply changes it.
func keepAllocations(spec, live manifest.Fields) {
	balanced := spec["type"] == "LoadBalancer"
	exposed := balanced || spec["type"] == "NodePort"
	hasIP := spec["type"] != "ExternalName"
	for key, needed := range map[string]bool{
		"clusterIP": hasIP, "clusterIPs": hasIP, "ipFamilies": hasIP, "ipFamilyPolicy": hasIP, "internalTrafficPolicy": hasIP,
		"allocateLoadBalancerNodePorts": balanced, "loadBalancerClass": balanced, "externalTrafficPolicy": exposed ||
			spec["externalIPs"] != nil,
		"healthCheckNodePort": balanced && spec["externalTrafficPolicy"] == "Local",
	} {
		if !needed && reflect.DeepEqual(spec[key], live[key]) {
			delete(spec, key)
		} else if needed && live[key] != nil {
			fill(spec, manifest.Fields{key: live[key]})
		}
	}
	if exposed {
		fill(spec, manifest.Fields{"externalTrafficPolicy": "Cluster"})
	}
	if balanced {
		fill(spec, manifest.Fields{"allocateLoadBalancerNodePorts": true})
	}
	for _, port := range manifest.Find[manifest.Fields](spec, nil, "ports") {
		for _, old := range manifest.Find[manifest.Fields](live, nil, "ports") {
			allocated := manifest.Get[int64](old, "nodePort")
			if !exposed && port["nodePort"] == allocated {
				delete(port, "nodePort")
			} else if exposed && allocated != 0 && manifest.Get[string](port, "name") == manifest.Get[string](old, "name") {
				fill(port, manifest.Fields{"nodePort": allocated})
			}
		}
	}
}
