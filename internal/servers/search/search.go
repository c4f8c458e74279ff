// Package search has the attributes by which operators find workflows in Temporal.
package search

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

// The attributes.
var (
	Collection = temporal.NewSearchAttributeKeyKeyword("WaldoCollection")
	Stage      = temporal.NewSearchAttributeKeyKeyword("WaldoStage")
)

// Names lists them. All are keywords.
func Names() []string { return []string{Collection.GetName(), Stage.GetName()} }

// Register adds the attributes to a namespace, which takes an operator's rights. Doing so again changes nothing.
func Register(ctx context.Context, c client.Client, namespace string) error {
	for _, name := range Names() {
		_, err := c.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace:        namespace,
			SearchAttributes: map[string]enums.IndexedValueType{name: enums.INDEXED_VALUE_TYPE_KEYWORD},
		})
		if _, known := errors.AsType[*serviceerror.AlreadyExists](err); err != nil && !known {
			return err
		}
	}
	return nil
}

// Registered reports whether a namespace has the attributes. It asks by searching, which any client may do.
func Registered(ctx context.Context, c client.Client) bool {
	_, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: Collection.GetName() + " = '-' AND " + Stage.GetName() + " = '-'",
	})
	return err == nil
}

// For gives the attributes that a collection's workflow starts with. Where they are not registered it gives none,
// since Temporal would refuse the workflow.
func For(ctx context.Context, c client.Client, collection string) temporal.SearchAttributes {
	if !Registered(ctx, c) {
		return temporal.SearchAttributes{}
	}
	return temporal.NewSearchAttributes(Collection.ValueSet(collection))
}
