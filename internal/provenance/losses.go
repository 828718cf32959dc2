package provenance

import (
	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// A Loss is a list that a patch replaced, and the line at which the patch has it.
type Loss struct {
	kustomize.Loss
	Pos diag.Position
	// IsRemote says that the patch is in a remote base.
	IsRemote bool
}

// Losses places those of a build, which need not have kept its history.
func Losses(record kustomize.Record) []Loss {
	if record.Losses == nil {
		return nil
	}
	return (&texts{inputs: record.Inputs.Index(), root: record.Inputs[0].Name}).place(record.Losses)
}

// Losses returns the object's lists that have lost something to a patch.
func (o *Object) Losses() []Loss {
	losses := o.texts.place(o.losses)
	for _, other := range o.builtAs {
		losses = append(losses, other.Losses()...)
	}
	return losses
}

// AddLossesOf takes the same object from a build that is only one step in o's history, as a post-renderer's is.
func (o *Object) AddLossesOf(built *Object) { o.builtAs = append(o.builtAs, built) }

func (t *texts) place(losses []kustomize.Loss) (placed []Loss) {
	for _, loss := range losses {
		step := loss.Step
		// Without its controller, an app's definition is known only by the lines that the edits give.
		if k := t.inputs[step.In.Path].Kustomization; t.controller == nil && step.File == nil && step.Plugin == nil &&
			k.Edits.From(step.Field) != nil {
			placed = append(placed, Loss{Loss: loss, Pos: k.Pos(step.Field)})
			continue
		}
		text := t.of(history.Version{Step: step})
		at, _ := manifest.Follow(text.Root, loss.List.InPatch)
		placed = append(placed, Loss{loss, text.Pos(at), text.isRemote})
	}
	return placed
}
