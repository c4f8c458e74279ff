// Calibrate fits the calibrations in internal/link, and scores each set of photos with one that was fitted without it.
// docs/faces.md explains the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"

	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
)

func main() {
	models := flag.String("models", "", "a folder of models, in place of the hub")
	cache := flag.String("cache", "bin/calibrate", "where to keep the models' outputs between runs")
	out := flag.String("out", "", "write the calibrations, fitted on every set, to this folder")
	precision := flag.String("precision", "auto", "of the models: auto or float32")
	flag.Parse()
	if err := torch.ChoosePrecision(*precision); err != nil {
		log.Fatal(err)
	}
	data := os.Getenv("WALDO_TESTDATA")
	if data == "" {
		log.Fatal("set WALDO_TESTDATA to the folder that holds data/")
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{string(link.FaceNet), string(link.Dlib)}
	}
	for _, name := range names {
		r := reader{analysis.NewModels(hub.Hub{Folder: *models}), link.Model(name), filepath.Join(data, "data"), *cache}
		if err := calibrate(context.Background(), r, *out); err != nil {
			log.Fatal(err)
		}
	}
}

func calibrate(ctx context.Context, r reader, out string) error {
	captioned, noCaptioned := r.photoSet(ctx, "captioned")
	archive, noArchive := r.photoSet(ctx, "archive")
	strangers, noStrangers := r.strangers(ctx)
	if err := errors.Join(noCaptioned, noArchive, noStrangers); err != nil {
		return err
	}
	space, err := fitSpace(strangers)
	if err != nil {
		return err
	}
	var heldOut tally
	for _, fold := range [][2]photoSet{{captioned, archive}, {archive, captioned}} {
		calibration, err := fit(r.model, space, fold[0])
		if err != nil {
			return err
		}
		var own tally
		own.add(calibration, fold[1])
		heldOut.add(calibration, fold[1])
		if err := own.print(r.model, fold[1].Name, fold[0].Name); err != nil {
			return err
		}
	}
	if err := heldOut.print(r.model, "both", "the other"); err != nil {
		return err
	}

	calibration, err := fit(r.model, space, captioned, archive)
	if err != nil {
		return err
	}
	var fitted tally
	fitted.add(calibration, captioned)
	fitted.add(calibration, archive)
	if err := fitted.print(r.model, "both", "both"); err != nil || out == "" {
		return err
	}
	file, err := json.MarshalIndent(calibration, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, string(r.model)+".json"), append(file, '\n'), 0o666)
}
