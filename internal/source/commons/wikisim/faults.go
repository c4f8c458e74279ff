package wikisim

import (
	"encoding/json"
	"net/http"
	"strings"
)

// A Fault is a way for a request to go wrong.
type Fault string

// The faults. The empty Fault is none.
const (
	TooMany     Fault = "429"
	Unavailable Fault = "503"
	Broken      Fault = "500"
	Lag         Fault = "lag"
	Reset       Fault = "reset"
	CutBody     Fault = "cut"
	Stall       Fault = "stall"
	Forbidden   Fault = "403"
	NotFound    Fault = "404"
	Empty       Fault = "empty" // status 200, with no body
	Blank       Fault = "blank" // status 200, with an empty JSON object
	WebPage     Fault = "html"  // status 200, with a proxy's error page
	// Unrendered is the thumbnailer's 429 about one image. It leaves the API alone.
	Unrendered Fault = "unrendered"
	// Repeat answers a continued query with the token that it came with. It leaves other requests alone.
	Repeat Fault = "repeat"
)

// Faults lists the faults.
var Faults = []Fault{
	TooMany, Unavailable, Broken, Lag, Reset, CutBody, Stall, Forbidden, NotFound, Empty, Blank, WebPage, Unrendered,
	Repeat,
}

// Pauses reports whether the fault comes with a Retry-After.
func (f Fault) Pauses() bool { return f == TooMany || f == Unavailable || f == Lag }

var faultyResponses = map[Fault]response{
	TooMany:     {http.StatusTooManyRequests, []byte("You are making too many requests to the API.")},
	Unavailable: {status: http.StatusServiceUnavailable},
	Broken:      {status: http.StatusInternalServerError},
	Forbidden:   {status: http.StatusForbidden},
	NotFound:    {status: http.StatusNotFound},
	Empty:       {status: http.StatusOK},
	Blank:       {http.StatusOK, []byte("{}")},
	WebPage:     {http.StatusOK, []byte("<!DOCTYPE html><title>Error</title>Our servers are under maintenance.")},
}

// spoil gives what the request's fault makes of its answer.
func (r Request) spoil(answer response) response {
	if faulty, ok := faultyResponses[r.Fault]; ok {
		return faulty
	}
	switch {
	case r.Fault == Lag && r.IsMedia():
		return faultyResponses[Unavailable]
	case r.Fault == Lag:
		return jsonResponse(apiError("maxlag", nil))
	case r.Fault == Unrendered && r.IsMedia():
		return response{http.StatusTooManyRequests, []byte("Too many thumbnail requests for failing image")}
	case r.Fault == Repeat && r.Form["continue"] != nil:
		return r.withOwnToken(answer)
	default:
		return answer
	}
}

func (r Request) withOwnToken(answer response) response {
	var body object
	if err := json.Unmarshal(answer.body, &body); err != nil {
		panic(err)
	}
	token := object{}
	for name, values := range r.Form {
		if strings.HasSuffix(name, "continue") || name == "iistart" {
			token[name] = values[0]
		}
	}
	body["continue"] = token
	return jsonResponse(body)
}
