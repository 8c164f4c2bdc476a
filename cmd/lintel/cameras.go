package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"lintel/capture"
)

func (a *app) camerasCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cameras",
		Short: "List the USB and CSI cameras, and the URL of each",
		Long: `List the cameras that are plugged into this machine. The URL goes in the
configuration file, or after lintel serve --camera. Unlike the short form, it
names the same camera when others come and go. No camera is opened.`,
		Args: needs(0, 0),
		RunE: a.action(func(context.Context, []string) error {
			root := os.DirFS("/")
			attached := capture.List(root)
			for _, c := range attached {
				a.out.result(c, "%-7s %-32s %s", c.Short, plain(c.Model), plain(c.URL))
			}
			if len(attached) == 0 {
				a.out.note("No USB or CSI camera is plugged in. If one is on a ribbon cable, %s.\nA network camera is named by its rtsp:// URL.", capture.CSIAdvice(root))
			}
			return nil
		}),
	}
}
