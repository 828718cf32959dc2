package validate

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

func (n node) quantity() (resource.Quantity, bool) {
	if n.value == nil {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(fmt.Sprint(n.value))
	return quantity, err == nil
}

func checkQuantities(list node) {
	list.keysAre(content.IsLabelKey)
	for name := range list.fields() {
		if amount, ok := list.at(name).quantity(); ok && amount.Sign() < 0 {
			list.at(name).invalid("%smay not be negative", list.at(name).quoted())
		}
	}
}

// checkResources checks the requests and limits of a container.
func checkResources(n node) {
	requests, limits := n.at("requests"), n.at("limits")
	for _, list := range []node{requests, limits} {
		checkQuantities(list)
		for name := range list.fields() {
			standard := name == "cpu" || name == "memory" || name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-")
			if !standard && !strings.Contains(name, "/") {
				list.at(name).unknown([]string{"cpu", "memory", "ephemeral-storage"})
			}
		}
	}
	for name := range requests.fields() {
		request, requested := requests.at(name).quantity()
		limit, limited := limits.at(name).quantity()
		// The server keeps no finer amount than a thousandth.
		request.RoundUp(resource.Milli)
		limit.RoundUp(resource.Milli)
		if requested && limited && limit.Sign() >= 0 && request.Cmp(limit) > 0 {
			requests.at(name).against(limits.at(name)).invalid("%sis more than the limit of %s", requests.at(name).quoted(),
				&limit)
		}
	}
}
