"""What the files of TensorFlow's core take to compile, so that the heavy ones start first and wait for room."""

import re

# MB: the peaks of a full build for arm64, rounded up. The first pattern that matches a file's stem counts.
_HEAVY = {
    5500: "matmul_op_real",
    4100: "argmax_op gather_op",
    2700: """
        conv_grad_.*_3d conv_grad_filter_ops_launcher conv_ops_half cwise_op_(div|sub|.*equal_to_1)
        resource_variable_ops training_ops""",
    1900: "cwise_op_(greater.*|less.*|maximum|minimum|mul_1|select) pad_op",
    1500: """
        aggregate_ops batch_util bias_op bincount_op broadcast_to_op conv_.* cwise_op_.* einsum_op_impl_.*
        list_kernels maxpooling_op one_hot_op ragged_tensor_to_tensor_op reduction_ops_.* reverse_.*op scan_ops
        split_v_op""",
}
_PATTERNS = {re.compile(rf"({'|'.join(stems.split())})\.cc"): peak for peak, stems in _HEAVY.items()}
_OTHERS = 750


def megabytes(name: str) -> int:
    return next((peak for pattern, peak in _PATTERNS.items() if pattern.fullmatch(name)), _OTHERS)


def seconds(name: str) -> float:
    """Both grow with the templates that a file instantiates."""
    return (megabytes(name) - 650) / 30
