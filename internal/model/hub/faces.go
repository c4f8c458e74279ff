package hub

// The files of the face models.
const (
	YuNetFile   = "face_detection_yunet_2023mar.onnx"
	FaceNetFile = "facenet_20180402_114759_vggface2.pth"
)

// The face models. YuNet's checksum pins it. FaceNet's is not known, so its package checks a known answer in its place.
var (
	YuNet = Model{Name: "opencv/face_detection_yunet", Revision: "main", Files: map[string]string{
		YuNetFile: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
	}}
	FaceNet = Model{Name: "py-feat/facenet", Revision: "main", Files: map[string]string{FaceNetFile: ""}}
)
