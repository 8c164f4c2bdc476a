package rtspcam

import (
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
)

const path = "/door"

// handler answers the server's requests.
type handler struct{ *Camera }

func (h handler) OnDescribe(ctx *gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.admit(ctx.Conn, ctx.Request, ctx.Path)
}

func (h handler) OnSetup(ctx *gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.admit(ctx.Conn, ctx.Request, ctx.Path)
}

func (h handler) admit(conn *gortsplib.ServerConn, request *base.Request, wanted string) (*base.Response, *gortsplib.ServerStream, error) {
	if h.options.User != "" && !conn.VerifyCredentials(request, h.options.User, h.options.Password) {
		return &base.Response{StatusCode: base.StatusUnauthorized}, nil, liberrors.ErrServerAuth{}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if wanted != path || h.stream == nil {
		return &base.Response{StatusCode: base.StatusNotFound}, nil, nil
	}
	return &base.Response{StatusCode: base.StatusOK}, h.stream, nil
}

func (h handler) OnPlay(ctx *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.viewers[ctx.Session] = time.Now()
	return &base.Response{StatusCode: base.StatusOK}, nil
}

func (h handler) OnSessionClose(ctx *gortsplib.ServerHandlerOnSessionCloseCtx) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.viewers, ctx.Session)
}
