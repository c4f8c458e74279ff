package yunet

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields that are read, from onnx.proto.
const (
	modelGraph       = 7
	graphNode        = 1
	graphInitializer = 5
	nodeInput        = 1
	nodeOperation    = 4
	tensorName       = 8
	tensorRawData    = 9
)

// convolutionWeights are one convolution's numbers. Their shape follows from the count of biases and the filter's size.
type convolutionWeights struct{ weight, bias []float32 }

// readConvolutions gives the convolutions of an ONNX file, in the order that they run.
func readConvolutions(file []byte) []convolutionWeights {
	graph := fields(file, modelGraph)[0]
	tensors := map[string][]byte{}
	for _, tensor := range fields(graph, graphInitializer) {
		for _, data := range fields(tensor, tensorRawData) {
			tensors[string(fields(tensor, tensorName)[0])] = data
		}
	}
	var convolutions []convolutionWeights
	for _, node := range fields(graph, graphNode) {
		if string(fields(node, nodeOperation)[0]) == "Conv" {
			inputs := fields(node, nodeInput)
			weight, bias := tensors[string(inputs[1])], tensors[string(inputs[2])]
			convolutions = append(convolutions, convolutionWeights{floats(weight), floats(bias)})
		}
	}
	return convolutions
}

// fields gives every value of one string or message field of a protobuf message.
func fields(message []byte, wanted protowire.Number) [][]byte {
	var values [][]byte
	for {
		number, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return values
		}
		if number == wanted {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			values = append(values, value)
		}
		message = message[length:]
	}
}

func floats(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return values
}
