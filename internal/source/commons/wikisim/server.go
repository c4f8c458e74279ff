package wikisim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Request is one line of the log.
type Request struct {
	Start, End time.Time
	Path       string
	Form       map[string][]string
	Header     http.Header
	File       int64 // for media
	Bytes      int
	Fault      Fault
}

// IsMedia reports whether the request was for an image.
func (r Request) IsMedia() bool { return !strings.HasSuffix(r.Path, "api.php") }

// Behaviour is how a server treats requests.
type Behaviour struct {
	Latency    time.Duration
	RetryAfter time.Duration
	// Fault, if set, is asked about each request, one at a time.
	Fault func(Request) Fault
	// Unlogged is for sites too large to log.
	Unlogged bool
}

// A Server serves a wiki on loopback.
type Server struct {
	*httptest.Server
	content sync.RWMutex
	wiki    *Wiki

	mutex     sync.Mutex
	behaviour Behaviour
	log       []Request
}

// Serve starts a server. The caller closes it.
func Serve(wiki *Wiki, behaviour Behaviour) *Server {
	s := &Server{wiki: wiki, behaviour: behaviour}
	s.Server = httptest.NewServer(s)
	return s
}

// CommonsURL is the address of Commons' API.
func (s *Server) CommonsURL() string { return s.URL + "/w/api.php" }

// WikidataURL is the address of Wikidata's API.
func (s *Server) WikidataURL() string { return s.URL + "/wikidata/api.php" }

// Edit changes the wiki between requests.
func (s *Server) Edit(change func(*Wiki)) {
	s.content.Lock()
	defer s.content.Unlock()
	change(s.wiki)
}

// Behave changes how requests are treated from now on.
func (s *Server) Behave(behaviour Behaviour) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.behaviour = behaviour
}

// TakeLog gives the requests since it was last called, in the order that they started.
func (s *Server) TakeLog() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	log := s.log
	s.log = nil
	slices.SortFunc(log, func(a, b Request) int { return a.Start.Compare(b.Start) })
	return log
}

type response struct {
	status int
	body   []byte
}

func jsonResponse(value any) response {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return response{http.StatusOK, body}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	entry := Request{Start: time.Now(), Path: r.URL.Path, Header: r.Header}
	_ = r.ParseForm()
	entry.Form = r.Form
	answer := s.answer(r, &entry)

	s.mutex.Lock()
	behaviour := s.behaviour
	if behaviour.Fault != nil {
		entry.Fault = behaviour.Fault(entry)
	}
	s.mutex.Unlock()
	time.Sleep(behaviour.Latency)
	answer = entry.spoil(answer)
	if entry.Fault == Stall {
		<-r.Context().Done()
	}
	if entry.Fault.Pauses() {
		w.Header().Set("Retry-After", fmt.Sprint(behaviour.RetryAfter.Seconds()))
	}

	// The request is over for the log before its client can know, so that the next one never seems to overlap it.
	entry.End, entry.Bytes = time.Now(), len(answer.body)
	if !behaviour.Unlogged {
		s.mutex.Lock()
		s.log = append(s.log, entry)
		s.mutex.Unlock()
	}
	if entry.Fault == Reset {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(answer.body)))
	w.WriteHeader(answer.status)
	if entry.Fault == CutBody {
		answer.body = answer.body[:len(answer.body)/2]
	}
	_, _ = w.Write(answer.body)
}

func (s *Server) answer(r *http.Request, entry *Request) response {
	if agent := r.UserAgent(); !strings.Contains(agent, "@") && !strings.Contains(agent, "://") {
		return response{http.StatusForbidden, []byte("Please set a user-agent and respect our robot policy")}
	}
	s.content.RLock()
	defer s.content.RUnlock()
	switch {
	case r.URL.Path == "/wikidata/api.php" || r.URL.Path == "/w/api.php" && r.Form.Get("action") == "wbgetentities":
		return jsonResponse(s.wiki.entities(r.Form))
	case r.URL.Path == "/w/api.php":
		return jsonResponse(query{s.wiki, r.Form, s.URL}.answer())
	}
	// Media is at /thumb/ID/WIDTH/NAME or /original/ID/0/NAME.
	parts := strings.SplitN(r.URL.Path, "/", 5)
	if len(parts) < 5 {
		return response{status: http.StatusNotFound}
	}
	entry.File, _ = strconv.ParseInt(parts[2], 10, 64)
	f := s.wiki.Files[entry.File]
	if f == nil || f.Name != parts[4] || f.Content == nil {
		return response{status: http.StatusNotFound}
	}
	return response{http.StatusOK, f.Content()}
}

type object = map[string]any

func apiError(code string, more object) object {
	details := object{"code": code, "info": "simulated"}
	for key, value := range more {
		details[key] = value
	}
	return object{"error": details}
}
