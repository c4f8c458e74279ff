package annotate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"waldo/internal/model/analysis"
	"waldo/internal/servers/heartbeat"
)

// mostCrashes is how many workers an image may take down, when it has each to itself, before it is set aside.
const mostCrashes = 3

var errCrashes = fmt.Errorf("the worker crashed or hung on this image %d times", mostCrashes)

// imagesUnderWay lets a suspect image run alone in this process, so that no other is blamed for its crash.
var imagesUnderWay sync.RWMutex

// tryImage gives a stored image to the models. Trouble is the image's own, and the batch goes on without it. An error
// is the worker's or a server's, says nothing of the image, and ends the attempt at the batch.
func (j *Job) tryImage(ctx context.Context, key string, work func(content []byte) error) (trouble, err error) {
	content, err := j.Blobs.Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	return j.try(ctx, key, func() error { return work(content) })
}

// try is tryImage for an image that is at hand.
func (j *Job) try(ctx context.Context, key string, work func() error) (trouble, err error) {
	if j.Retried {
		trouble, err = j.trySuspect(ctx, key, work)
	} else {
		wait(ctx, imagesUnderWay.RLock)
		defer imagesUnderWay.RUnlock()
		trouble = work()
	}
	if analysis.IsWorkerFault(trouble) || trouble != nil && ctx.Err() != nil {
		return nil, trouble
	}
	return trouble, err
}

// trySuspect records the attempt first, since a crash leaves no time to.
func (j *Job) trySuspect(ctx context.Context, key string, work func() error) (trouble, err error) {
	// A worker that is stopped while its models load must not count against the image.
	if err := j.Models.LoadForPhotos(ctx, j.faceModel); err != nil {
		return nil, err
	}
	wait(ctx, imagesUnderWay.Lock)
	defer imagesUnderWay.Unlock()
	crashes, err := j.Catalog.BeginAttempt(ctx, j.Mine.CollectionID, key)
	if err != nil {
		return nil, err
	}
	if crashes >= mostCrashes {
		return errCrashes, nil
	}
	trouble = work()
	return trouble, j.Catalog.EndAttempt(context.WithoutCancel(ctx), j.Mine.CollectionID, key)
}

func wait(ctx context.Context, lock func()) {
	defer heartbeat.Waiting(ctx)()
	lock()
}
