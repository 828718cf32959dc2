package validate

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

func podRules(c *ruleSet) {
	on[corev1.Pod](c, func(n node) {
		n.require("spec")
		checkMounts(n.at("spec"), nil)
	})
	on[corev1.PodTemplateSpec](c, func(n node) {
		n.require("spec")
		checkLabelsAndAnnotations(n.at("metadata"))
	})
	on[corev1.PodSpec](c, func(n node) {
		n.require("containers")
		unique(n.each("containers", "initContainers"), "name")
		unique(n.each("volumes"), "name")
		checkLabels(n.at("nodeSelector"))
		for _, key := range []string{"serviceAccountName", "nodeName", "priorityClassName", "runtimeClassName"} {
			n.at(key).is(content.IsDNS1123Subdomain)
		}
		if !n.has("serviceAccountName") {
			n.at("serviceAccount").is(content.IsDNS1123Subdomain)
		}
		n.at("hostname").is(content.IsDNS1123Label)
		n.at("subdomain").is(content.IsDNS1123Label)
		n.atLeast(1, "activeDeadlineSeconds")
		if n.at("dnsPolicy").text() == "None" {
			n.at("dnsConfig").require("nameservers")
		}
		for _, init := range n.each("initContainers") {
			if init.at("restartPolicy").text() != "Always" {
				init.forbid("in an init container without restartPolicy: Always", "lifecycle", "livenessProbe", "readinessProbe",
					"startupProbe")
			}
		}
	})
	enum[corev1.RestartPolicy](c, "Always", "OnFailure", "Never")
	enum[corev1.DNSPolicy](c, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	enum[corev1.PreemptionPolicy](c, "Never", "PreemptLowerPriority")
	schedulingRules(c)
	volumeRules(c)
}

// checkMounts finds mounts that name no volume. A StatefulSet's claims count as volumes.
func checkMounts(spec node, claims []node) {
	var names []string
	for _, volume := range slices.Concat(spec.each("volumes"), claims) {
		names = append(names, volume.at("name").text())
	}
	for _, container := range spec.each("containers", "initContainers") {
		for _, mount := range container.each("volumeMounts", "volumeDevices") {
			if name := mount.at("name"); name.text() != "" && !slices.Contains(names, name.text()) {
				name.fault(MissingVolume, "the pod has no volume named %q; add it to volumes, or correct the name", name.text())
			}
		}
	}
}

func schedulingRules(c *ruleSet) {
	enum[corev1.TaintEffect](c, "NoSchedule", "PreferNoSchedule", "NoExecute")
	enum[corev1.TolerationOperator](c, "Equal", "Exists", "Lt", "Gt")
	on[corev1.Toleration](c, func(n node) {
		n.at("key").is(content.IsLabelKey)
		switch n.at("operator").text() {
		case "Exists":
			n.forbid("with the operator Exists", "value")
		case "", "Equal":
			n.require("key")
			n.at("value").is(content.IsLabelValue)
		}
		if n.has("tolerationSeconds") && n.at("effect").text() != "NoExecute" {
			n.forbid("unless the effect is NoExecute", "tolerationSeconds")
		}
	})
	required[corev1.NodeSelector](c, "nodeSelectorTerms")
	enum[corev1.NodeSelectorOperator](c, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
	on[corev1.NodeSelectorRequirement](c, checkRequirement)
	on[corev1.PreferredSchedulingTerm](c, func(n node) {
		n.require("weight")
		n.at("weight").between(1, 100)
	})
	on[corev1.WeightedPodAffinityTerm](c, func(n node) {
		n.require("weight", "podAffinityTerm")
		n.at("weight").between(1, 100)
	})
	on[corev1.PodAffinityTerm](c, func(n node) {
		n.require("topologyKey")
		n.at("topologyKey").is(content.IsLabelKey)
	})
	enum[corev1.UnsatisfiableConstraintAction](c, "DoNotSchedule", "ScheduleAnyway")
	on[corev1.TopologySpreadConstraint](c, func(n node) {
		n.require("maxSkew", "topologyKey", "whenUnsatisfiable")
		n.atLeast(1, "maxSkew", "minDomains")
	})
}

func volumeRules(c *ruleSet) {
	sources := slices.Sorted(maps.Keys(jsonFields(reflect.TypeFor[corev1.VolumeSource]())))
	on[corev1.Volume](c, func(n node) {
		n.require("name")
		n.at("name").is(content.IsDNS1123Label)
		n.atMostOne(sources...)
	})
	const widestMode = 0o777
	withMode := func(keys ...string) func(node) {
		return func(n node) {
			n.require(keys...)
			for _, key := range []string{"mode", "defaultMode"} {
				if mode := n.at(key); mode.number() < 0 || mode.number() > widestMode {
					mode.invalid("%smust be between 0 and 0777; an octal number needs its leading 0", mode.quoted())
				}
			}
			n.at("path").is(localPath)
		}
	}
	on[corev1.ConfigMapVolumeSource](c, withMode("name"))
	on[corev1.SecretVolumeSource](c, withMode("secretName"))
	on[corev1.ProjectedVolumeSource](c, withMode())
	on[corev1.DownwardAPIVolumeSource](c, withMode())
	on[corev1.KeyToPath](c, withMode("key", "path"))
	on[corev1.DownwardAPIVolumeFile](c, withMode("path"))
	on[corev1.ServiceAccountTokenProjection](c, func(n node) {
		n.require("path")
		n.atLeast(600, "expirationSeconds")
	})
	required[corev1.ConfigMapProjection](c, "name")
	required[corev1.SecretProjection](c, "name")
	required[corev1.PersistentVolumeClaimVolumeSource](c, "claimName")
	required[corev1.HostPathVolumeSource](c, "path")
	required[corev1.NFSVolumeSource](c, "server", "path")
	required[corev1.CSIVolumeSource](c, "driver")
	required[corev1.EphemeralVolumeSource](c, "volumeClaimTemplate")
	enum[corev1.HostPathType](c, "DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice",
		"BlockDevice")

	required[corev1.PersistentVolumeClaim](c, "spec")
	enum[corev1.PersistentVolumeAccessMode](c, "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
	enum[corev1.PersistentVolumeMode](c, "Block", "Filesystem")
	enum[corev1.PersistentVolumeReclaimPolicy](c, "Delete", "Recycle", "Retain")
	on[corev1.PersistentVolumeClaimSpec](c, func(n node) {
		n.require("accessModes")
		n.at("storageClassName").is(content.IsDNS1123Subdomain)
		n.at("resources", "requests").require("storage")
		storage := n.at("resources", "requests", "storage")
		if amount, ok := storage.quantity(); ok && amount.Sign() <= 0 {
			storage.invalid("%smust be more than zero", storage.quoted())
		}
	})
	required[corev1.PersistentVolumeSpec](c, "accessModes", "capacity")
}
