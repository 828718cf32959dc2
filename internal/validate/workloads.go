package validate

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

func workloadRules(c *ruleSet) {
	required[appsv1.Deployment](c, "spec")
	required[appsv1.StatefulSet](c, "spec")
	required[appsv1.DaemonSet](c, "spec")
	required[appsv1.ReplicaSet](c, "spec")
	on[appsv1.DeploymentSpec](c, func(n node) {
		checkController(n)
		n.atLeast(n.at("minReadySeconds").number()+1, "progressDeadlineSeconds")
	})
	on[appsv1.StatefulSetSpec](c, func(n node) {
		checkController(n)
		n.at("serviceName").is(content.IsDNS1123Label)
	})
	on[appsv1.DaemonSetSpec](c, checkController)
	on[appsv1.ReplicaSetSpec](c, checkController)
	enum[appsv1.PodManagementPolicyType](c, "OrderedReady", "Parallel")
	enum[appsv1.DeploymentStrategyType](c, "RollingUpdate", "Recreate")
	enum[appsv1.DaemonSetUpdateStrategyType](c, "RollingUpdate", "OnDelete")
	enum[appsv1.StatefulSetUpdateStrategyType](c, "RollingUpdate", "OnDelete", "Recreate")
	on[appsv1.DeploymentStrategy](c, func(n node) {
		if n.at("type").text() == "Recreate" {
			n.against(n.at("type")).forbid("when the type is Recreate", "rollingUpdate")
		}
	})
	rolling := func(n node) {
		surge, unavailable := n.at("maxSurge"), n.at("maxUnavailable")
		surge.isCountOrPercentage()
		unavailable.isCountOrPercentage()
		if surge.isZero() && unavailable.isZero() {
			unavailable.against(surge).invalid("may not be 0 when maxSurge is 0")
		}
	}
	on[appsv1.RollingUpdateDeployment](c, rolling)
	on[appsv1.RollingUpdateDaemonSet](c, func(n node) {
		rolling(n)
		if n.at("maxSurge").value == nil && n.at("maxUnavailable").isZero() {
			n.at("maxUnavailable").invalid("may not be 0 when maxSurge is 0, as it is by default")
		}
	})
	on[policyv1.PodDisruptionBudgetSpec](c, func(n node) {
		n.atMostOne("minAvailable", "maxUnavailable")
		n.at("minAvailable").isCountOrPercentage()
		n.at("maxUnavailable").isCountOrPercentage()
	})
	jobRules(c)
	scalingRules(c)
}

func (n node) isZero() bool { return n.value == int64(0) || n.value == "0%" }

func (n node) isCountOrPercentage() {
	n.is(validation.IsValidPercent)
	if n.number() < 0 {
		n.invalid("%smay not be negative", n.quoted())
	}
}

// checkController checks the spec of a kind that keeps pods running.
func checkController(n node) {
	n.require("selector", "template")
	n.atLeast(0, "replicas", "minReadySeconds")
	pod := n.at("template", "spec")
	if policy := pod.at("restartPolicy"); policy.text() == "Never" || policy.text() == "OnFailure" {
		policy.oneOf("Always")
	}
	pod.forbid("in pods that are kept running", "activeDeadlineSeconds")
	var claims []node
	for _, claim := range n.each("volumeClaimTemplates") {
		claims = append(claims, claim.at("metadata"))
	}
	checkMounts(pod, claims)
	if n.has("selector") && n.has("template") {
		checkSelector(n.at("selector"), n.at("template", "metadata", "labels"))
	}
}

func checkSelector(n, podLabels node) {
	template := labels.Set(podLabels.strings())
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(n.fields(), &typed) != nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	switch {
	case err != nil: // the selector's own rules say why
	case selector.Empty():
		n.at("matchLabels").fault(MissingField, "required; add it")
	case !selector.Matches(template):
		at := n
		for _, key := range n.at("matchLabels").keys() {
			if value, ok := template[key]; !ok || value != typed.MatchLabels[key] {
				at = n.at("matchLabels", key).against(podLabels.at(key))
				break
			}
		}
		at.fault(SelectorMismatch, "the selector {%s} misses the pod template's labels {%s}; make them agree", selector,
			template)
	}
}

func jobRules(c *ruleSet) {
	on[batchv1.Job](c, func(n node) {
		n.require("spec")
		if !n.at("spec", "manualSelector").isTrue() { // the name becomes a label
			n.at("metadata", "name").is(shorterThan(content.LabelValueMaxLength, func(string) []string { return nil }))
		}
	})
	required[batchv1.CronJob](c, "spec")
	required[batchv1.JobTemplateSpec](c, "spec")
	on[batchv1.JobSpec](c, func(n node) {
		n.require("template")
		n.atLeast(0, "parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished")
		pod := n.at("template", "spec")
		checkMounts(pod, nil)
		if policy := pod.at("restartPolicy"); policy.text() == "Always" {
			policy.oneOf("OnFailure", "Never")
		} else if pod.isSet() && !policy.isSet() {
			policy.fault(MissingField, "required in a Job; set it to OnFailure or Never")
		}
	})
	enum[batchv1.CompletionMode](c, "NonIndexed", "Indexed")
	enum[batchv1.ConcurrencyPolicy](c, "Allow", "Forbid", "Replace")
	on[batchv1.CronJobSpec](c, func(n node) {
		n.require("schedule", "jobTemplate")
		n.atLeast(0, "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
		n.at("schedule").is(func(schedule string) []string {
			if !strings.HasPrefix(schedule, "@") && !strings.Contains(schedule, "TZ=") && len(strings.Fields(schedule)) != 5 {
				return []string{"must have five fields: minute, hour, day, month and weekday"}
			}
			return nil
		})
	})
}

func scalingRules(c *ruleSet) {
	autoscaler := func(n node) {
		n.require("scaleTargetRef", "maxReplicas")
		n.atLeast(0, "minReplicas")
		n.against(n.at("minReplicas")).atLeast(max(1, n.at("minReplicas").number()), "maxReplicas")
	}
	required[autoscalingv1.HorizontalPodAutoscaler](c, "spec")
	required[autoscalingv2.HorizontalPodAutoscaler](c, "spec")
	on[autoscalingv1.HorizontalPodAutoscalerSpec](c, autoscaler)
	on[autoscalingv2.HorizontalPodAutoscalerSpec](c, autoscaler)
	required[autoscalingv1.CrossVersionObjectReference](c, "kind", "name")
	required[autoscalingv2.CrossVersionObjectReference](c, "kind", "name")
	enum[autoscalingv2.MetricSourceType](c, "Resource", "ContainerResource", "Pods", "Object", "External")
	enum[autoscalingv2.MetricTargetType](c, "Utilization", "Value", "AverageValue")
	on[autoscalingv2.MetricSpec](c, func(n node) {
		n.require("type")
		n.exactlyOne("resource", "containerResource", "pods", "object", "external")
	})
	required[autoscalingv2.ResourceMetricSource](c, "name", "target")
	on[autoscalingv2.MetricTarget](c, func(n node) {
		n.require("type")
		n.atLeast(1, "averageUtilization")
		if !n.has("value") && !n.has("averageValue") {
			n.require("averageUtilization")
		}
	})
}
