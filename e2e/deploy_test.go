package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"waldo/internal/native"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

// shell runs a script in a folder, and gives its standard output.
func shell(t *testing.T, dir string, variables []string, script string, arguments ...string) string {
	t.Helper()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, arguments...)...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), variables...), &log
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s", script, log.String())
	return string(output)
}

// tool is a program that `make tools` installs.
func tool(t *testing.T, name string) string {
	t.Helper()
	python := os.Getenv("WALDO_PYTHON")
	if python == "" {
		testenv.Lacking(t, "the programs that `make tools` installs")
	}
	return filepath.Join(filepath.Dir(python), name)
}

var flagName = regexp.MustCompile(`--([a-z][a-z0-9-]*)`)

// flagsOf gives the flags that a command line takes, and fails if it has one that does not exist.
func (u *user) flagsOf(arguments ...string) (flags []string) {
	u.t.Helper()
	help := u.run(append(slices.Clone(arguments), "--help")...)
	require.Contains(u.t, help, "Usage:\n  waldo "+arguments[0])
	for _, match := range regexp.MustCompile(`(?m)^ +(?:-\w, )?`+flagName.String()).FindAllStringSubmatch(help, -1) {
		flags = append(flags, match[1])
	}
	return flags
}

func flagOf(variable string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, "WALDO_"), "_", "-"))
}

func TestFullComposeRunsAsSeparateProcesses(t *testing.T) {
	compose, secrets := tool(t, "docker-compose"), filepath.Join(t.TempDir(), "env")
	assert.Contains(t, shell(t, testenv.Root(), nil, `"$1" --env-file /dev/null config 2>&1 || true`, compose),
		"run deploy/secrets", "there are no default passwords")
	var config struct {
		Services map[string]struct {
			Image       string
			PullPolicy  string `json:"pull_policy"`
			Build       struct{ Dockerfile string }
			Command     []string
			Environment map[string]string
			Profiles    []string
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	script := `deploy/secrets "$2"; "$1" --env-file "$2" --profile '*' config --format json`
	require.NoError(t, json.Unmarshal([]byte(shell(t, testenv.Root(), nil, script, compose, secrets)), &config))

	operator := newUser(t)
	operator.up("--queues", "")
	// The local servers stand in for the images, and free ports for the containers' own.
	local, site := operator.endpoints(), ""
	// Every part must also work through a pooler, with the fewest connections that it accepts.
	local["WALDO_POSTGRES_URL"] = testservers.PgBouncer(t, local["WALDO_POSTGRES_URL"], 20) + "&pool_max_conns=2"
	var built []string
	for name, service := range config.Services {
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		assert.NotContains(t, service.Image, "auto-setup", "it is deprecated")
		if name == "temporal-namespace" {
			// The second time it is there already.
			variables := []string{"TEMPORAL_ADDRESS=" + local["WALDO_TEMPORAL_ADDRESS"]}
			shell(t, testenv.Root(), variables, `PATH=$1:$PATH; deploy/temporal "$2" new; deploy/temporal "$2" new`,
				filepath.Dir(native.Program("temporal")), service.Command[0])
		}
		if !strings.HasPrefix(service.Image, "waldo") {
			continue
		}
		assert.Equal(t, "never", service.PullPolicy, name)
		if service.Build.Dockerfile != "" {
			built = append(built, service.Image)
			dockerfile := string(testenv.Read(t, filepath.Join(testenv.Root(), service.Build.Dockerfile)))
			for _, target := range regexp.MustCompile(`make ([a-z-]+)`).FindAllStringSubmatch(dockerfile, -1) {
				assert.Regexp(t, `(?m)^`+target[1]+`:`, shell(t, testenv.Root(), nil, `cat Makefile native/native.mk`))
			}
		}
		u := newUser(t)
		flags := u.flagsOf(service.Command...)
		for variable, value := range service.Environment {
			assert.Contains(t, flags, flagOf(variable), name)
			u.variables = append(u.variables, variable+"="+cmp.Or(local[variable], value))
		}
		if len(service.Profiles) > 0 {
			continue
		}
		if name == "migrate" {
			u.run(service.Command...)
			continue
		}
		if name == "site" {
			service.Command = append(service.Command, "--listen=127.0.0.1:0")
		}
		p, ask := u.monitored(service.Command...)
		status, _ := ask("/readyz")
		assert.Equal(t, http.StatusOK, status, name)
		if name == "site" {
			await(t, func() bool { return p.stdout.String() != "" })
			site = strings.Fields(p.stdout.String())[1]
			assert.NotContains(t, p.stdout.String(), "token=")
		}
	}

	assert.ElementsMatch(t, []string{"waldo", "waldo-cuda"}, built, "each image is built once")

	u, dir := operator.client(), t.TempDir()
	u.variables = append(u.variables, "WALDO_POSTGRES_URL="+local["WALDO_POSTGRES_URL"])
	u.run("sample", dir)
	assert.Contains(t, u.run("run", "album", "--folder", dir, "--preset=small", "--steps=2"), "Model album/")
	token := config.Services["site"].Environment["WALDO_REVIEWER"]
	page := newGuest(t, site+"?token="+token[strings.LastIndex(token, "=")+1:]).get("/", http.StatusOK)
	assert.Contains(t, page, "album")
	u.run("forget", "--person", "Eileen Collins", "--yes")
	u.run("doctor", "--prune")
	u.run("remove", "album", "--yes")
}

func TestFullKubernetesManifestsNameWhatExists(t *testing.T) {
	u := newUser(t)
	var shared, workers, scaled []string
	manifests := shell(t, testenv.Root(), nil, `"$1" build deploy/kubernetes`, tool(t, "kustomize"))
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Data     map[string]string
			Spec     struct {
				ScaleTargetRef struct{ Name string } `yaml:"scaleTargetRef"`
				Triggers       []struct{ Metadata map[string]string }
				Strategy       struct {
					RollingUpdate map[string]int `yaml:"rollingUpdate"`
				}
				Template struct {
					Metadata struct{ Labels map[string]string }
					Spec     struct {
						Grace      int `yaml:"terminationGracePeriodSeconds"`
						Containers []struct {
							Args []string
							Env  []struct{ Name string }
						}
					}
				}
			}
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		// kustomize prints the ConfigMap before what uses it.
		for variable := range object.Data {
			shared = append(shared, flagOf(variable))
		}
		for _, container := range object.Spec.Template.Spec.Containers {
			flags := u.flagsOf(container.Args...)
			require.NotEmpty(t, shared)
			assert.Subset(t, flags, shared)
			for _, variable := range container.Env {
				assert.Contains(t, flags, flagOf(variable.Name))
			}
			if container.Args[0] == "worker" {
				workers = append(workers, object.Metadata.Name+" "+object.Spec.Template.Metadata.Labels["role"])
				drain, err := time.ParseDuration(strings.TrimPrefix(container.Args[2], "--drain="))
				require.NoError(t, err)
				assert.Less(t, int(drain.Seconds()), object.Spec.Template.Spec.Grace)
				if object.Metadata.Name == "waldo-train" {
					assert.Greater(t, drain, 24*time.Hour, "a worker that is scaled away finishes its run")
					noSecondGPU := map[string]int{"maxSurge": 0, "maxUnavailable": 1}
					assert.Equal(t, noSecondGPU, object.Spec.Strategy.RollingUpdate)
				}
			}
		}
		if object.Kind == "ScaledObject" {
			trigger := object.Spec.Triggers[0].Metadata
			scaled = append(scaled, object.Spec.ScaleTargetRef.Name+" "+trigger["valueLocation"])
			assert.NotEmpty(t, trigger["targetValue"])
			address := regexp.MustCompile(`^http://([a-z-]+)\.(\w+):9090/queues$`).FindStringSubmatch(trigger["url"])
			require.NotNil(t, address, trigger["url"])
			assert.Contains(t, manifests, "kind: Service\nmetadata:\n  name: "+address[1]+"\n  namespace: "+address[2])
		}
	}
	assert.ElementsMatch(t, []string{"waldo-crawl crawl", "waldo-annotate annotate", "waldo-train train"}, workers)
	assert.ElementsMatch(t, workers, scaled)
}

func TestFullTheCUDAPackagesSolveToOneVersion(t *testing.T) {
	for _, driver := range []string{"12.2", "13.0"} {
		plan := shell(t, testenv.Root(), []string{"CONDA_OVERRIDE_CUDA=" + driver}, `micromamba create --dry-run --yes \
			--json --prefix "$1" --override-channels --channel conda-forge --file native/cuda.txt`,
			filepath.Join(t.TempDir(), "cuda"))
		assert.Contains(t, plan, `"cuda-version-12.9-`, driver)
		assert.Contains(t, plan, `-cuda129_`, driver)
	}
	dockerfile := testenv.Read(t, filepath.Join(testenv.Root(), "deploy/Dockerfile.cuda"))
	assert.Regexp(t, `LD_LIBRARY_PATH=\S+:/usr/local/nvidia/lib64\n`, string(dockerfile), "GKE's driver is there")
}

func TestFullInstalledCopiesWorkWithoutTheCheckout(t *testing.T) {
	tool(t, "rattler-build")
	// Root's Postgres runs as another user, who must be able to reach the package.
	top, err := os.MkdirTemp("", "waldo-installed-") //nolint:usetesting // Only its owner can enter a test's folder.
	require.NoError(t, err)
	defer os.RemoveAll(top)
	require.NoError(t, os.Chmod(top, 0o755))
	cache := filepath.Dir(filepath.Dir(filepath.Dir(native.Program("postgres"))))
	shell(t, top, []string{"WALDO_CACHE=" + cache}, `
		git init --quiet origin
		git -C origin --work-tree "$1" add --all
		git -C origin -c user.name=test -c user.email=tests@example.org commit --quiet --message "The working tree"
		git clone --quiet "file://$PWD/origin" checkout
		make -C checkout install dist PREFIX="$PWD/made" LIBRARIES="$WALDO_CACHE"
		micromamba create --yes --quiet --prefix "$PWD/packaged" --override-channels \
			--channel "$PWD/checkout/dist" --channel conda-forge waldo
		rm -rf checkout`, testenv.Root())
	assert.NotContains(t, shell(t, top, nil, `ldd packaged/bin/waldo packaged/lib/libwaldotorch-*`), cache)
	for _, prefix := range []string{"made", "packaged"} {
		assert.FileExists(t, filepath.Join(top, prefix, "share/bash-completion/completions/waldo"))
		assert.FileExists(t, filepath.Join(top, prefix, "share/doc/waldo/NOTICE.md"))
		u := newUser(t)
		u.program = filepath.Join(top, prefix, "bin/waldo")
		u.run("sample", filepath.Join(top, "sample"))
		assert.Contains(t,
			u.run("run", "album", "--folder", filepath.Join(top, "sample"), "--preset=small", "--steps=1"), "7 kept")
	}
}
