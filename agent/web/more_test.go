package web_test

import (
	"lintel/agent/compreface"
	"lintel/agent/web"
)

func init() { web.MoreRoutes = compreface.Routes }
