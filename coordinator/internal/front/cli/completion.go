package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// offers holds, by flag, the values that a shell completes.
var offers = map[string]func(config.Settings) []string{
	"format":  func(config.Settings) []string { return report.Formats() },
	"order":   func(config.Settings) []string { return []string{"defined", "reverse", "random"} },
	"env":     func(c config.Settings) []string { return slices.Sorted(maps.Keys(c.Environments)) },
	"mapping": func(c config.Settings) []string { return c.Mappings.Split() },
	"use": func(c config.Settings) (ways []string) {
		for name, service := range c.Services {
			for way := range service.Ways {
				ways = append(ways, name+"="+way)
			}
		}
		return slices.Sorted(slices.Values(ways))
	},
}

// complete tells shells what a command and those below it take. They offer files only where a file or a folder is meant.
func complete(command *cobra.Command) {
	for _, child := range command.Commands() {
		complete(child)
	}
	if strings.Contains(command.Use, "PATH") {
		var extensions []string
		for _, extension := range selection.SourceExtensions {
			extensions = append(extensions, extension[1:])
		}
		command.ValidArgsFunction = cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
	} else if !strings.Contains(command.Use, "FILE") {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		switch takes, _ := pflag.UnquoteUsage(flag); strings.ToLower(takes) {
		case "", "file":
		case "folder":
			_ = command.MarkFlagDirname(flag.Name)
		default:
			_ = command.RegisterFlagCompletionFunc(flag.Name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
				return values(command, flag), cobra.ShellCompDirectiveNoFileComp
			})
		}
	})
}

func values(command *cobra.Command, flag *pflag.Flag) []string {
	if c, ok := flag.Value.(*choice); ok {
		return c.allowed
	}
	if offers[flag.Name] == nil {
		return nil
	}
	file, _ := command.Flags().GetString("config")
	settings, _ := config.Load(file)
	return offers[flag.Name](settings)
}
