// Bins of software elements, under the names of the boards' video hardware.
#include <gst/gst.h>
#include <stdio.h>
#include <stdlib.h>

#define H264 "video/x-h264,stream-format=byte-stream,alignment=au"
#define H265 "video/x-h265,stream-format=byte-stream,alignment=au"
// A Jetson's frames lie in memory that only its own elements can read.
#define NVMM "video/x-raw(memory:NVMM),format=NV12"
#define SENSOR "videotestsrc is-live=true pattern=blue"
#define ENCODER "x264enc tune=zerolatency speed-preset=ultrafast threads=1 option-string=aud=0 ! " H264

typedef struct {
	const char *name, *sink, *src, *inside, *properties;
	gboolean codec;
} Kind;

static const Kind kinds[] = {
	{"libcamerasrc", NULL, "video/x-raw", SENSOR, "camera-name"},
	{"nvarguscamerasrc", NULL, NVMM, SENSOR, "sensor-id"},
	{"nvvidconv", NVMM ";video/x-raw,format={I420,NV12,BGRx}", NVMM ";video/x-raw,format={I420,NV12,BGRx}", "videoconvert", ""},
	{"h264parse", "video/x-h264", "video/x-h264", "identity", ""},
	{"h265parse", "video/x-h265", "video/x-h265", "identity", ""},
	{"v4l2h264dec", H264, "video/x-raw", "avdec_h264 max-threads=1", "", TRUE},
	{"nvv4l2decoder", H264 ";" H265, NVMM, NULL, "disable-dpb enable-max-performance", TRUE},
	{"v4l2h264enc", "video/x-raw,format={I420,NV12}", H264, ENCODER, "extra-controls", TRUE},
	{"nvv4l2h264enc", NVMM, H264, ENCODER, "bitrate insert-sps-pps poc-type maxperf-enable", TRUE},
};

typedef struct {
	GstBin bin;
	GstPad *sink, *src;
	GString *said;
	int frames;
} StandIn;

typedef struct {
	GstBinClass bin;
	const Kind *kind;
} StandInClass;

static const Kind *kind_of(gpointer self) { return ((StandInClass *)G_OBJECT_GET_CLASS(self))->kind; }

static GstCaps *in_memory(GstCaps *caps, const char *memory) {
	caps = gst_caps_copy(caps);
	gst_caps_set_features_simple(caps, gst_caps_features_new(memory, NULL));
	return caps;
}

// outward gives the forms of these caps that the outer pad's template allows.
static GstCaps *outward(GstCaps *caps, GstPad *outer) {
	GstCaps *both = gst_caps_merge(in_memory(caps, "memory:SystemMemory"), in_memory(caps, "memory:NVMM"));
	return gst_caps_intersect_full(both, gst_pad_get_pad_template_caps(outer), GST_CAPS_INTERSECT_FIRST);
}

// The software inside knows only plain memory, so caps are translated as they cross a pad.
static gboolean query(GstPad *pad, GstObject *parent, GstQuery *query) {
	GstPad *other = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(pad)));
	gboolean entering = GST_IS_GHOST_PAD(pad);
	GstCaps *caps;
	switch (GST_QUERY_TYPE(query)) {
	case GST_QUERY_CAPS: {
		GstCaps *filter;
		gst_query_parse_caps(query, &filter);
		caps = gst_pad_peer_query_caps(other, NULL);
		if (entering) {
			caps = gst_caps_is_any(caps) ? gst_pad_get_pad_template_caps(pad) : outward(caps, pad);
		} else {
			caps = in_memory(gst_caps_intersect(caps, gst_pad_get_pad_template_caps(other)), "memory:SystemMemory");
		}
		gst_query_set_caps_result(query, filter ? gst_caps_intersect(filter, caps) : caps);
		return TRUE;
	}
	case GST_QUERY_ACCEPT_CAPS:
		gst_query_parse_accept_caps(query, &caps);
		gst_query_set_accept_caps_result(query, !entering || gst_caps_can_intersect(caps, gst_pad_get_pad_template_caps(pad)));
		return TRUE;
	case GST_QUERY_ALLOCATION:
		return FALSE;
	default:
		return gst_pad_query_default(pad, parent, query);
	}
}

static void fill(StandIn *self, const char *description) {
	GstElement *inside = gst_parse_bin_from_description(g_strconcat(description, " ! identity", NULL), TRUE, NULL);
	gst_bin_add(GST_BIN(self), inside);
	gst_ghost_pad_set_target(GST_GHOST_PAD(self->src), gst_element_get_static_pad(inside, "src"));
	if (self->sink) {
		gst_ghost_pad_set_target(GST_GHOST_PAD(self->sink), gst_element_get_static_pad(inside, "sink"));
	}
	gst_element_sync_state_with_parent(inside);
}

static gboolean event(GstPad *pad, GstObject *parent, GstEvent *event) {
	if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) {
		return gst_pad_event_default(pad, parent, event);
	}
	GstPad *other = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(pad)));
	GstCaps *caps;
	gst_event_parse_caps(event, &caps);
	if (!GST_IS_GHOST_PAD(pad)) {
		caps = gst_pad_peer_query_caps(other, outward(caps, other));
		return !gst_caps_is_empty(caps) && gst_pad_push_event(other, gst_event_new_caps(gst_caps_fixate(caps)));
	}
	if (GST_BIN_NUMCHILDREN(parent) == 0) { // the decoder that reads either codec
		gboolean h264 = gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-h264");
		fill((StandIn *)parent, h264 ? "avdec_h264 max-threads=1 ! videoconvert" : "avdec_h265 max-threads=1 ! videoconvert");
	}
	return gst_pad_push_event(other, gst_event_new_caps(in_memory(caps, "memory:SystemMemory")));
}

static GstPadProbeReturn frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
	StandIn *self = data;
	if (++self->frames == 1) {
		FILE *log = fopen(g_getenv("GST_STANDIN_LOG"), "a");
		fprintf(log, "%s%s\n", kind_of(self)->name, self->said->str);
		fclose(log);
	}
	const char *fault = g_getenv("GST_STANDIN_FAULT");
	if (!fault || !kind_of(self)->codec || self->frames < 3) {
		return GST_PAD_PROBE_OK;
	}
	if (g_str_equal(fault, "crash")) {
		abort();
	}
	while (g_str_equal(fault, "hang")) {
		g_usleep(G_USEC_PER_SEC);
	}
	GST_ELEMENT_ERROR(self, STREAM, FAILED, ("Failed to process frame."), (NULL));
	GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
	return GST_PAD_PROBE_HANDLED;
}

static GstPad *add_pad(StandIn *self, GstElementClass *class, const char *name) {
	GstPadTemplate *template = gst_element_class_get_pad_template(class, name);
	if (!template) {
		return NULL;
	}
	GstPad *outer = gst_ghost_pad_new_no_target_from_template(name, template);
	GstPad *inner = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(outer)));
	gst_pad_set_query_function(outer, query);
	gst_pad_set_query_function(inner, query);
	gst_pad_set_event_function(GST_PAD_IS_SINK(outer) ? outer : inner, event);
	gst_element_add_pad(GST_ELEMENT(self), outer);
	return outer;
}

static void init(GTypeInstance *instance, gpointer class) {
	StandIn *self = (StandIn *)instance;
	self->said = g_string_new("");
	self->sink = add_pad(self, class, "sink");
	self->src = add_pad(self, class, "src");
	gst_pad_add_probe(self->src, GST_PAD_PROBE_TYPE_BUFFER, frame, self, NULL);
	if (kind_of(self)->inside) {
		fill(self, kind_of(self)->inside);
	}
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
	g_string_append_printf(((StandIn *)object)->said, " %s=%s", spec->name, g_value_get_string(value));
}

static void class_init(gpointer class, gpointer data) {
	const Kind *kind = ((StandInClass *)class)->kind = data;
	gst_element_class_set_static_metadata(class, kind->name, "Generic", "A stand-in", "Lintel");
	gst_element_class_add_pad_template(class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, gst_caps_from_string(kind->src)));
	if (kind->sink) {
		gst_element_class_add_pad_template(class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, gst_caps_from_string(kind->sink)));
	}
	G_OBJECT_CLASS(class)->set_property = set_property;
	char **names = g_strsplit(kind->properties, " ", 0);
	for (int i = 0; names[i]; i++) {
		g_object_class_install_property(class, i + 1, g_param_spec_string(names[i], NULL, NULL, NULL, G_PARAM_WRITABLE));
	}
}

static gboolean plugin_init(GstPlugin *plugin) {
	for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
		GTypeInfo info = {
			.class_size = sizeof(StandInClass), .class_init = class_init, .class_data = &kinds[i],
			.instance_size = sizeof(StandIn), .instance_init = init,
		};
		GType type = g_type_register_static(GST_TYPE_BIN, g_strconcat("StandIn_", kinds[i].name, NULL), &info, 0);
		gst_element_register(plugin, kinds[i].name, GST_RANK_NONE, type);
	}
	return TRUE;
}

#define PACKAGE "lintel"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, standins, "Stand-ins for video hardware", plugin_init, "1", GST_LICENSE_UNKNOWN, PACKAGE, PACKAGE)
