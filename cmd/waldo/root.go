package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"waldo/internal/model/analysis"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/servers"
	"waldo/internal/source/commons"
)

// app holds the settings that every command shares.
type app struct {
	servers        servers.Settings
	hub            hub.Hub
	models         *analysis.Models
	crawl          commons.Options
	device         string
	precision      string
	verbose        bool
	logFormat      string
	monitorAddress string
	parsed         bool
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "waldo",
		Short: "Link the names in captions to the people in photos",
		Long: `Waldo mines captioned photos of people into a linked, name-masked dataset, and
trains the model that links names to people from context.

NAME is a collection, NAME@v2 one of its versions, and NAME/RUN one of its models.
Running a command again resumes it. Every flag has a variable: --s3-url is WALDO_S3_URL.
With no servers set, Temporal, Postgres and S3 run under --home while a command needs them.`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: a.setUp,
	}
	flags, s := root.PersistentFlags(), &a.servers
	flags.StringVar(&s.Home, "home", defaultHome(), "folder of the local servers and their data")
	flags.StringVar(&a.hub.Folder, "models", "",
		"read model weights from this folder (OWNER/MODEL/FILE) instead of huggingface.co")
	flags.StringVar(&a.device, "device", "auto", "cpu, cuda, cuda:N, or auto: cuda in a CUDA build, and otherwise cpu")
	flags.StringVar(&a.precision, "precision", "auto",
		"of the pretrained models: float32, or auto: 8 bits and bfloat16 on a CPU, which are quicker")
	flags.BoolVar(&a.verbose, "verbose", false, "log in detail")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&s.Temporal, "temporal-address", "", "HOST:PORT of an external Temporal")
	flags.StringVar(&s.Namespace, "temporal-namespace", "default", "its namespace")
	flags.StringVar(&s.TemporalUI, "temporal-ui", "", "address of its UI, for links")
	flags.StringVar(&s.TemporalAPIKey, "temporal-api-key", "", "its API key")
	flags.StringVar(&s.TemporalTLS, "temporal-tls", "auto", "on, off, or auto: on except on loopback")
	flags.StringVar(&s.Certificate, "temporal-cert", "", "PEM client certificate for Temporal")
	flags.StringVar(&s.Key, "temporal-key", "", "PEM key of that certificate")
	flags.StringVar(&s.Postgres, "postgres-url", "", "postgres:// address of an external Postgres")
	flags.StringVar(&s.S3.URL, "s3-url", "", "https://HOST/BUCKET of an external S3")
	flags.StringVar(&s.S3.Region, "s3-region", "", "its region")
	flags.StringVar(&s.S3.AccessKey, "s3-access-key", "", "its access key (default: the AWS variables, file or role)")
	flags.StringVar(&s.S3.SecretKey, "s3-secret-key", "", "its secret key")
	flags.StringVar(&s.CA, "tls-ca", "", "PEM authorities to trust for Temporal and S3")

	root.AddCommand(a.runCommand(), a.mineCommand(), a.statusCommand(),
		a.pauseCommand(), a.resumeCommand(), a.cancelCommand(), a.retryCommand(),
		a.samplesCommand(), a.buildCommand(), a.exportCommand(), a.importCommand(),
		a.trainCommand(), a.evalCommand(), a.linkCommand(), a.inspectCommand(), a.forgetCommand(),
		a.removeCommand(),
		a.serveCommand(), a.upCommand(), a.workerCommand(), a.sampleCommand(), a.doctorCommand(), a.migrateCommand())
	return root
}

func (a *app) setUp(command *cobra.Command, _ []string) error {
	var err error
	command.Flags().VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, readVariable(command.Flags(), flag)) })
	err = errors.Join(err, command.ValidateRequiredFlags(), command.ValidateFlagGroups(),
		among("log-format", []string{"text", "json"}, a.logFormat),
		torch.ChooseDevice(a.device), torch.ChoosePrecision(a.precision))
	if err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(overBar{}, options)))
	if a.logFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(overBar{}, options)))
	}
	a.models, a.parsed = analysis.NewModels(a.hub), true
	return nil
}

// readVariable sets a flag that was not given from its variable. A repeatable flag's values are separated by bars.
func readVariable(flags *pflag.FlagSet, flag *pflag.Flag) error {
	name := "WALDO_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	values := []string{os.Getenv(name)}
	if flag.Changed || values[0] == "" || flag.Name == "help" || flag.Name == "version" {
		return nil
	}
	if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
		values = strings.Split(values[0], "|")
	}
	for _, value := range values {
		if err := flags.Set(flag.Name, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func defaultHome() string {
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "waldo")
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "share", "waldo")
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "unknown"
}

// connected makes a command's action out of one that needs the servers.
func (a *app) connected(
	action func(ctx context.Context, s *servers.Clients, arguments []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, arguments []string) error {
		return a.withServices(command.Context(), func(ctx context.Context, s *servers.Clients) error {
			return action(ctx, s, arguments)
		})
	}
}

func (a *app) withServices(ctx context.Context, action func(context.Context, *servers.Clients) error) error {
	return servers.With(ctx, a.servers, action)
}
