"""Exit with 0 if the back end named by the first argument has a real GPU.

Quadrants alone would accept a software driver, or a driver with no visible device. This runs as a
script, so that no driver is loaded into a process that will not use it.
"""

import ctypes
import sys

INSTANCE_CREATE_INFO = 1
GPU_TYPES = (1, 2, 3)  # integrated, discrete, virtual; 4 is a CPU
DEVICE_TYPE_FIELD = 4


def has_vulkan_gpu() -> bool:
    vulkan = ctypes.CDLL("vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1")
    instance = ctypes.c_void_p()
    create_info = (ctypes.c_uint32 * 16)(INSTANCE_CREATE_INFO)
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)) != 0:
        return False
    device_count, devices = ctypes.c_uint32(16), (ctypes.c_void_p * 16)()
    vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(device_count), devices)
    properties = (ctypes.c_uint32 * 512)()
    for device in devices[: device_count.value]:
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        if properties[DEVICE_TYPE_FIELD] in GPU_TYPES:
            return True
    return False


def has_cuda_gpu() -> bool:
    cuda = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    device_count = ctypes.c_int()
    return (
        cuda.cuInit(0) == 0
        and cuda.cuDeviceGetCount(ctypes.byref(device_count)) == 0 < device_count.value
    )


def has_amd_gpu() -> bool:
    device_count = ctypes.c_int()
    return (
        ctypes.CDLL("libamdhip64.so").hipGetDeviceCount(ctypes.byref(device_count))
        == 0
        < device_count.value
    )


PROBES = {"cuda": has_cuda_gpu, "amdgpu": has_amd_gpu, "vulkan": has_vulkan_gpu}

if __name__ == "__main__":
    sys.exit(0 if PROBES[sys.argv[1]]() else 1)
