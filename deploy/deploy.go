// Package deploy holds the deployment files.
package deploy

import _ "embed"

// GarageConfig is Garage's settings in a container. The local servers change its folders and addresses.
//
//go:embed garage.toml
var GarageConfig string
