package order

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// schedule takes nodes by wave, stage and tie, holding each back until all that it needs has gone.
// Holding back, unlike pulling needs forward, leaves its own result unchanged.
func schedule(nodes []*vertex) ([]Step, error) {
	slices.SortFunc(nodes, func(a, b *vertex) int {
		return cmp.Or(cmp.Compare(a.wave, b.wave), cmp.Compare(a.stage.rank, b.stage.rank), cmp.Compare(a.tie, b.tie))
	})
	var ready queue
	waiting, users := make(map[*vertex]int, len(nodes)), map[*vertex][]int{}
	for i, n := range nodes {
		waiting[n] = len(n.needs)
		if len(n.needs) == 0 {
			heap.Push(&ready, i)
		}
		for _, need := range n.needs {
			users[need.vertex] = append(users[need.vertex], i)
		}
	}
	steps := make([]Step, 0, len(nodes))
	heldBy := map[*vertex]*vertex{}
	for furthest := 0; ready.Len() > 0; {
		i := heap.Pop(&ready).(int)
		n := nodes[i]
		furthest = max(furthest, i)
		steps = append(steps, Step{Object: n.object, Reason: n.reason(heldBy[n])})
		for _, user := range users[n] {
			waiting[nodes[user]]--
			if waiting[nodes[user]] == 0 {
				heap.Push(&ready, user)
				if user < furthest {
					heldBy[nodes[user]] = n
				}
			}
		}
	}
	if len(steps) < len(nodes) {
		return nil, cycle(nodes, func(n *vertex) bool { return waiting[n] > 0 })
	}
	return steps, nil
}

func (n *vertex) reason(heldBy *vertex) string {
	reason := n.stage.reason
	for _, need := range n.needs {
		if need.vertex == heldBy {
			return need.String()
		}
		if need.relation == definedBy {
			reason = need.String()
		}
	}
	switch {
	case n.pulledBy != nil:
		return fmt.Sprintf("wave %d, with %s; %s", n.wave, n.pulledBy.id.Qualified(), reason)
	case n.wave != 0:
		return fmt.Sprintf("wave %d; %s", n.wave, reason)
	}
	return reason
}

func (n need) String() string { return n.relation + " " + n.id.Qualified() }

// cycle follows the needs of stuck nodes, of which each has one that is stuck too, until it meets one again.
func cycle(nodes []*vertex, isStuck func(*vertex) bool) error {
	var lines []string
	seen := map[*vertex]int{}
	for n := nodes[slices.IndexFunc(nodes, isStuck)]; ; {
		if start, again := seen[n]; again {
			return errors.New("these objects need each other, so none can go first:\n" + strings.Join(lines[start:], "\n"))
		}
		seen[n] = len(lines)
		next := n.needs[slices.IndexFunc(n.needs, func(need need) bool { return isStuck(need.vertex) })]
		lines = append(lines, fmt.Sprintf("%s: %s %s", n.object.Pos, n.id.Qualified(), next))
		n = next.vertex
	}
}

// A queue gives up its least number first.
type queue struct{ sort.IntSlice }

func (q *queue) Push(x any) { q.IntSlice = append(q.IntSlice, x.(int)) }

func (q *queue) Pop() any {
	last := q.IntSlice[q.Len()-1]
	q.IntSlice = q.IntSlice[:q.Len()-1]
	return last
}
