package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"waldo/internal/source/sample"
)

func (*app) sampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sample DIR",
		Short: "Write a tiny folder source to try waldo on",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, arguments []string) error {
			if err := sample.Write(arguments[0]); err != nil {
				return err
			}
			fmt.Printf(
				"%s is a built-in sample: made-up scenes and captions, from two public-domain portraits.\n",
				arguments[0],
			)
			return nil
		},
	}
}
